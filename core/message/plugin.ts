const ALIASES = new Map([
  ['ovn-k8s-cni-overlay', 'ovn-kubernetes'],
  ['cilium-cni', 'cilium'],
  ['weave-net', 'weave'],
  ['multus-shim', 'multus'],
  ['Multus', 'multus'],
]);

/** The name under which a CNI `type` is shown. */
export function pluginName(type: string): string {
  return ALIASES.get(type) ?? type;
}

/** Words that only one plugin emits, in a masked error. Multus is last, since it quotes the others. */
export const PLUGIN_WORDS: Array<[string, RegExp]> = [
  ['calico', /projectcalico\.org|\/calico\b|clusterinformation|workloadendpoint|\bcali[0-9a-f]{11}|host side routes/],
  ['cilium', /cilium (?:agent|daemon|api)|\/cilium[/.-]|\[(?:put|post|delete) \/(?:endpoint|ipam)/],
  ['flannel', /flannelsubnetenv|\/flannel\b|load flannel /],
  ['aws-cni', /(?:add|del) cmd: |(?:add|del)network grpc|127\.0\.0\.1:50051|\/aws-(?:node|cni)\b/],
  [
    'azure-vnet',
    /azure cns|ipam invoker|from cns|\/azure-vnet|failed to allocate (?:pool|address): failed to delegate/,
  ],
  ['antrea', /\/antrea\b/],
  ['weave', /127\.0\.0\.1:6784|\/weave-(?:net|ipam)\b/],
  ['kube-ovn', /request ip return|delete ip return|kube-ovn-(?:daemon|controller)|dummy\/api\/v1\//],
  [
    'ovn-kubernetes',
    /ovn-cni-server|failed to get pod annotation: timed|waiting for (?:annotations|ovs port binding|pod flows)|failed to configure pod interface/,
  ],
  ['openshift-sdn', /\/openshift-sdn\b|failed to find netid|failed to run ipam for/],
  ['istio-cni', /istio-cni\/|push cni event/],
  ['ib-sriov', /infiniband sri-ov/],
  ['sriov', /sriov-cni failed|vf pci addr/],
  ['macvlan', /failed to create macvlan/],
  ['ipvlan', /failed to create ipvlan/],
  ['bridge', /failed to (?:set bridge addr|create bridge)/],
  ['portmap', /cni-hostport-|unable to setup dnat/],
  ['multus', /\/multus\.sock|readinessindicatorfile|k8s delegates/],
];

/** The networks that plugins install under a fixed name. */
const DEFAULT_NETWORKS = new Map([
  ['k8s-pod-network', 'calico'],
  ['cbr0', 'flannel'],
  ['ovn-kubernetes', 'ovn-kubernetes'],
  ['openshift-sdn', 'openshift-sdn'],
  ['aws-cni', 'aws-cni'],
  ['cilium', 'cilium'],
  ['kube-ovn', 'kube-ovn'],
  ['antrea', 'antrea'],
  ['weave', 'weave'],
]);

/** The innermost plugin: the one that the layers name, else the one whose words these are. */
export function innermostPlugin(declared: string | null, masked: string): string | null {
  if (declared !== null) return pluginName(declared);
  return PLUGIN_WORDS.find(([, words]) => words.test(masked))?.[0] ?? null;
}

export function pluginOfNetwork(network: string | null): string | null {
  return DEFAULT_NETWORKS.get(network ?? '') ?? null;
}
