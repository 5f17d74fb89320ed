import type { Remedies } from '../definition.ts';
import { describePod, FIND_DAEMON, showPodField } from './steps.ts';

export const CONTROL_PLANE: Remedies = {
  'apiserver-unreachable': [
    {
      text: 'On the node, try the address that the plugin uses. Any HTTP answer, even 401 or 403, means that the path works.',
      command: 'curl -k -m 10 https://{{address}}/healthz',
    },
    {
      text: 'Check that the API servers are healthy, and that the kubernetes Service lists only live ones.',
      command: "kubectl get --raw '/readyz?verbose'; kubectl get endpointslices -n default kubernetes",
    },
    {
      text: 'Check kube-proxy on {{node|the node}}: it provides the Service address.',
      command: [
        'kubectl get pods -A -o wide -l k8s-app=kube-proxy --field-selector spec.nodeName={{node}}',
        'kubectl get pods -A -o wide -l k8s-app=kube-proxy',
      ],
    },
    {
      text: 'A timeout points to a firewall or a route. If TCP connects and TLS stalls, suspect the MTU of the path, a stale conntrack entry or an overloaded API server.',
      variants: ['timed-out', ''],
    },
    {
      text: "A refusal means that nothing serves that address: the API server is restarting, or the plugin's kubeconfig holds an old address.",
      variants: ['refused'],
    },
    {
      text: "On the node, check for a proxy. Plugins inherit the runtime's environment, so NO_PROXY must cover the Service network.",
      command: 'systemctl show -p Environment containerd crio',
    },
    {
      text: 'Calico can bypass the Service address: set KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT in its kubernetes-services-endpoint ConfigMap.',
      plugins: ['calico'],
    },
  ],
  'network-controller-stalled': [
    describePod(
      "Look for the controller's own events on the pod, such as ErrorAddingLogicalPort. They can be much older than the timeouts.",
    ),
    {
      text: 'Check the pods of the network controller for restarts, and read their logs.',
      command: ['kubectl get pods -A -o wide -l {{controller}}', 'kubectl get deployments -A'],
    },
    showPodField(
      'If this is empty, the controller never assigned the pod a network. If it is set, ovn-controller on the node is behind.',
      '.metadata.annotations.k8s\\.ovn\\.org/pod-networks',
      { plugins: ['ovn-kubernetes'] },
    ),
    {
      text: 'Check that the northbound and southbound databases (nbdb, sbdb) have a leader and that the controller is connected to them.',
      plugins: ['ovn-kubernetes'],
    },
    {
      text: "Check that the pod's subnet is ready and has free addresses.",
      command: 'kubectl get subnets.kubeovn.io',
      plugins: ['kube-ovn'],
    },
    {
      text: 'Check that the controller gave the namespace a network id.',
      command: 'kubectl get netnamespaces {{namespace}}',
      plugins: ['openshift-sdn'],
    },
    { text: 'If the controller is stuck, restart its leader. The pods need no restart: kubelet retries them.' },
  ],
  'cloud-api-failure': [
    {
      text: 'The call was denied. Grant the action that the error names to the role that the plugin runs as.',
      variants: ['denied'],
    },
    {
      text: 'The call was throttled or hit a quota. Slow the scale-up, or raise the quota.',
      variants: ['throttled'],
    },
    FIND_DAEMON,
    {
      text: 'If the call was denied, grant the action that the error names to the role that the plugin runs as. If it was throttled or hit a quota, slow the scale-up or raise the quota.',
      variants: [''],
    },
    {
      text: "On the node, read ipamd's log for the failing EC2 call. Its role needs AmazonEKS_CNI_Policy.",
      command: 'grep -i error /var/log/aws-routed-eni/ipamd.log | tail -n 30',
      plugins: ['aws-cni'],
    },
    {
      text: 'With Cilium the operator makes the cloud calls: read its log.',
      command: 'kubectl get pods -A -o wide -l {{controller}}',
      plugins: ['cilium'],
    },
  ],
  'network-attachment-missing': [
    showPodField('See which networks the pod asks for.', '.metadata.annotations.k8s\\.v1\\.cni\\.cncf\\.io/networks'),
    {
      text: 'See which attachments exist, and in which namespaces.',
      command: 'kubectl get network-attachment-definitions -A',
    },
    {
      text: "Create {{definition|the attachment}} in {{definitionNamespace|the pod's namespace}}, and the pod starts at its next retry. Or correct the annotation in the pod's template: one in another namespace is written namespace/name.",
    },
  ],
};
