import { pluginName } from '../../message/plugin.ts';

/** The label that each plugin's stock manifests put on its node daemon and on its cluster-wide controller. */
const LABELS = new Map<string, Record<string, string>>([
  ['calico', { daemon: 'k8s-app in (calico-node,canal)', controller: 'k8s-app=calico-kube-controllers' }],
  ['cilium', { daemon: 'k8s-app=cilium', controller: 'io.cilium/app=operator' }],
  ['flannel', { daemon: 'app=flannel' }],
  ['aws-cni', { daemon: 'k8s-app=aws-node' }],
  ['azure-vnet', { daemon: 'k8s-app=azure-cns' }],
  ['antrea', { daemon: 'component=antrea-agent', controller: 'component=antrea-controller' }],
  ['weave', { daemon: 'name=weave-net' }],
  ['kube-ovn', { daemon: 'app=kube-ovn-cni', controller: 'app in (kube-ovn-controller,ovn-central)' }],
  [
    'ovn-kubernetes',
    { daemon: 'app=ovnkube-node', controller: 'app in (ovnkube-master,ovnkube-control-plane,ovnkube-node)' },
  ],
  ['openshift-sdn', { daemon: 'app=sdn', controller: 'app=sdn-controller' }],
  ['istio-cni', { daemon: 'k8s-app=istio-cni-node' }],
  ['linkerd-cni', { daemon: 'k8s-app=linkerd-cni' }],
  ['multus', { daemon: 'app=multus' }],
]);

/** The values `daemon` and `controller`, for the plugins that have them. */
export function pluginValues(plugin: string | null): Record<string, string> {
  return LABELS.get(plugin ?? '') ?? {};
}

/** The binaries of the containernetworking/plugins release. */
const REFERENCE_PLUGINS =
  'bandwidth bridge dhcp dummy firewall host-device host-local ipvlan loopback macvlan portmap ptp sbr static tap tuning vlan vrf'.split(
    ' ',
  );

/** The binary's name again, as `referenceBinary` or `ownBinary`, when the name tells who installs it. */
export function binaryValues(binary: string | undefined, plugin: string | null): Record<string, string> {
  if (binary === undefined) return {};
  if (REFERENCE_PLUGINS.includes(binary)) return { referenceBinary: binary };
  const owner = pluginName(binary.replace(/-ipam$/, ''));
  return owner === plugin && LABELS.has(owner) ? { ownBinary: binary } : {};
}

/** The systemd unit of a runtime, by the name that it gives itself. */
export function runtimeUnit(runtime: string | undefined): string | undefined {
  const name = runtime?.toLowerCase().replace('cri-o', 'crio');
  return name !== undefined && ['containerd', 'crio', 'docker'].includes(name) ? name : undefined;
}
