import type { Remedies } from '../definition.ts';
import { showAttachment, showPodField } from './steps.ts';

export const HOST_NETWORK: Remedies = {
  'interface-conflict': [
    {
      text: 'On the node, find the link or route that is in the way, and whether a live pod uses it.',
      command: ['ip -details link show {{interface}}; ip route', 'ip -brief link; ip route'],
    },
    showPodField(
      "Check that no two of the pod's networks use one interface name, and that the default network is not attached twice.",
      '.metadata.annotations.k8s\\.v1\\.cni\\.cncf\\.io/networks',
    ),
    {
      text: "One master link cannot carry both macvlan and ipvlan, nor be a bridge's port at the same time.",
      plugins: ['macvlan', 'ipvlan'],
    },
    {
      text: 'If it was left by an earlier pod or plugin, delete that link or route; or drain the node and reboot it, which clears them all.',
    },
  ],
  'host-interface-missing': [
    {
      text: 'On the node, look for {{interface|the master link}} among the links that it has.',
      command: 'ip -brief link',
    },
    showAttachment("Compare that with the master, bridge or device in the network's config."),
    { text: 'Correct the name, create the link, or keep the pods on nodes that have it with a node selector.' },
  ],
  'host-port-conflict': [
    { text: 'On the node, find what holds {{port|the port}}.', command: ['ss -tulnp sport = :{{port}}', 'ss -tulnp'] },
    {
      text: 'Stop that process, or give the pod another hostPort. If the runtime itself holds it for a pod that is gone, restart the runtime.',
    },
  ],
  'gateway-unreachable': [
    {
      text: 'On the node, check that the uplink is up and whether the gateway has ever answered.',
      command: 'ip -brief link; ip neighbour',
    },
    {
      text: "Check the subnet's gateway and VLAN, and that the switch or hypervisor lets the pods' own MAC addresses through.",
    },
    {
      text: 'Check the subnet. If its gateway never answers ARP or ping by design, set disableGatewayCheck on it.',
      command: 'kubectl get subnets.kubeovn.io -o wide',
      plugins: ['kube-ovn'],
    },
  ],
  'packet-filter-failure': [
    {
      text: 'On the node, find the process that holds the xtables lock.',
      command: 'lslocks | grep xtables',
      variants: ['locked'],
    },
    {
      text: 'On the node, check that iptables is installed, and that its backend (legacy or nf_tables) is the one that kube-proxy uses.',
      command: 'iptables --version; iptables -t nat -S | head',
    },
    {
      text: 'On the node, check that the kernel has the NAT modules and the extension that the rule needs, such as xt_comment or xt_multiport.',
      command: "lsmod | grep -E '^(xt_|nf_|nft_|ip6?table)'",
    },
    {
      text: "If a firewall reload flushed the chains, restart the network plugin's pod.",
    },
  ],
  'kernel-feature-missing': [
    {
      text: 'On the node, check that modules for the running kernel are installed. After a kernel upgrade they are gone until a reboot.',
      command: 'ls /lib/modules/"$(uname -r)"',
    },
    {
      text: 'On the node, if the error is about an address, see whether IPv6 is off while the network has an IPv6 range.',
      command: 'sysctl net.ipv6.conf.all.disable_ipv6 net.ipv6.conf.default.disable_ipv6',
    },
    {
      text: 'Load the module that the failing step needs (veth, bridge, br_netfilter, overlay, vxlan, macvlan, ifb) and list it in /etc/modules-load.d. Some distributions ship these in an extra package.',
    },
  ],
  'netns-missing': [
    {
      text: 'On the node, see whether the pause container dies at once, which takes its namespace with it. A memory limit that is too low does that.',
      command: "journalctl -k --since -1h --no-pager | grep -iE 'oom|killed process'",
    },
    {
      text: 'If a daemon in a pod sets up the network, it must mount /var/run/netns with HostToContainer propagation.',
    },
    {
      text: 'On the node, if the pod is stuck Terminating, find its dead sandbox and remove it with crictl rmp.',
      command: ['crictl pods --namespace {{namespace}} --name {{pod}}', 'crictl pods --state notready'],
    },
  ],
  'netns-busy': [
    {
      text: 'On the node, find the processes whose mount namespace still holds it.',
      command: ['grep -lF "$(basename {{path}})" /proc/[0-9]*/mountinfo', 'grep -l /netns/ /proc/[0-9]*/mountinfo'],
    },
    { text: 'Restart the pod or service that holds it, and give its mount of /run or / HostToContainer propagation.' },
    {
      text: 'On the node, with a RHEL 7 kernel, allow such mounts to be detached.',
      command: 'sysctl -w fs.may_detach_mounts=1',
    },
  ],
};
