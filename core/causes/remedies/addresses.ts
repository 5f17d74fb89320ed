import type { Remedies } from '../definition.ts';
import { removeFiles } from './steps.ts';

const LEAK_POSSIBLE = ['', 'nearly-full'];

export const ADDRESSES: Remedies = {
  'ipam-exhausted': [
    {
      text: '{{range|The pool}} is nearly full. Pods still start, but act before it runs out.',
      variants: ['nearly-full'],
    },
    {
      text: 'Count the pods on {{node|the node}}. Far fewer pods than addresses means that addresses have leaked.',
      command: 'kubectl get pods -A -o wide --field-selector spec.nodeName={{node}}',
      variants: LEAK_POSSIBLE,
    },
    {
      text: "On the node, compare host-local's leases, one file for each address, with the sandboxes that exist.",
      command: [
        'ls {{directory}}; crictl pods',
        'ls /var/lib/cni/networks/{{network}}; crictl pods',
        'ls /var/lib/cni/networks/*; crictl pods',
      ],
      ipam: 'host-local',
      variants: LEAK_POSSIBLE,
    },
    {
      text: "cniwatch cannot see into Calico's pools. Check the use of each pool and block, and look for leaks.",
      command: 'calicoctl ipam show --show-blocks; calicoctl ipam check',
      plugins: ['calico'],
    },
    {
      text: "cniwatch cannot see into Cilium's pools. The node's CiliumNode has its ranges and any error from the operator.",
      command: ['kubectl get ciliumnode {{node}} -o yaml', 'kubectl get ciliumnodes'],
      plugins: ['cilium'],
    },
    {
      text: "On the node, ask ipamd for its addresses, which cniwatch cannot see. Its log, /var/log/aws-routed-eni/ipamd.log, says whether the subnet or the instance's ENI limit ran out.",
      command: 'curl -s http://localhost:61679/v1/enis',
      plugins: ['aws-cni'],
    },
    {
      text: "Add a subnet or turn on prefix delegation, and keep kubelet's maxPods within what the instance type allows.",
      plugins: ['aws-cni'],
    },
    {
      text: 'Compare the addresses that the node asked for with those it was given, and check that the subnet has free ones.',
      command: 'kubectl get nodenetworkconfigs -n kube-system -o wide',
      plugins: ['azure-vnet'],
    },
    {
      text: 'Check how many addresses each subnet has left.',
      command: 'kubectl get subnets.kubeovn.io',
      plugins: ['kube-ovn'],
    },
    {
      text: "cniwatch cannot see into whereabouts' pools. Look for allocations whose pod is gone; its reconciler should remove them.",
      command: 'kubectl get ippools.whereabouts.cni.cncf.io -A -o yaml',
      ipam: 'whereabouts',
    },
    {
      text: "If live pods hold the addresses, enlarge {{range|the pool}}, lower kubelet's maxPods to fit it, or move pods to other nodes.",
      variants: LEAK_POSSIBLE,
    },
    {
      text: 'Nothing has leaked: live pods hold every address. To free some now, move pods off {{node|the node}}.',
      command: 'kubectl get pods -A -o wide --field-selector spec.nodeName={{node}}',
      variants: ['no-leak'],
    },
    { text: "Enlarge {{range|the pool}}, or lower kubelet's maxPods to fit it.", variants: ['no-leak'] },
  ],
  'ipam-leak': [
    {
      text: "On the node, confirm the leak. This lists the leases whose sandbox is not among the runtime's.",
      command: [
        'cd {{directory}} && ids=$(crictl pods -q) && grep -LF "${ids:-none}" [0-9a-f]*',
        'ids=$(crictl pods -q) && grep -LF "${ids:-none}" /var/lib/cni/networks/*/[0-9a-f]*',
      ],
    },
    removeFiles(
      "On the node, remove only the leaked leases. Removing a live pod's lease gives its address to a second pod.",
    ),
    {
      text: "If it comes back after reboots, keep host-local's dataDir on a tmpfs such as /run, so that leases go when the sandboxes do.",
    },
  ],
  'ipam-conflict': [
    {
      text: 'Find which pod holds {{ip|the address}}.',
      command: ['kubectl get pods -A -o wide --field-selector status.podIP={{ip}}', 'kubectl get pods -A -o wide'],
    },
    {
      text: "On the node, compare the addresses of {{interface|the bridge}} with the node's pod CIDR.",
      command: ['ip address show {{interface}}', 'ip -brief address'],
    },
    {
      text: 'If a host outside the cluster has the address, exclude it from the pool. If two pods ask for one fixed address, change one.',
    },
    {
      text: 'On the node, if the bridge holds an old subnet, drain the node and delete the bridge; the plugin makes it again. This cuts off pods that are still attached.',
      command: 'ip link delete {{interface}} type bridge',
      needs: 'range',
    },
  ],
  'ipam-misconfigured': [
    {
      text: 'Check that each node has a pod CIDR. If not, kube-controller-manager needs --allocate-node-cidrs and a --cluster-cidr with room for all nodes.',
      command: 'kubectl get nodes -o custom-columns=NAME:.metadata.name,CIDR:.spec.podCIDRs',
    },
    {
      text: "Check that an enabled pool selects this node, and that every pool named in the pod's or namespace's annotations exists.",
      command: 'kubectl get ippools.crd.projectcalico.org -o yaml',
      plugins: ['calico'],
    },
    {
      text: 'Check that a subnet serves this namespace and provider.',
      command: 'kubectl get subnets.kubeovn.io',
      plugins: ['kube-ovn'],
    },
    {
      text: "Check the ipam section of {{network|the network}}'s config: ranges must be valid CIDRs, must not overlap, and must contain their gateway.",
    },
  ],
};
