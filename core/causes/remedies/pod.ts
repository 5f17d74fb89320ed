import type { Remedies } from '../definition.ts';
import { describePod, FIND_OUT_MORE } from './steps.ts';

export const POD: Remedies = {
  'pod-spec-invalid': [
    describePod("Find the setting that the error names among the pod's sysctls, host name, limits and annotations."),
    {
      text: "Check that this kernel has {{sysctl}} in a pod's own namespace. An unsafe sysctl must also be in kubelet's allowedUnsafeSysctls.",
    },
    {
      text: "Correct the pod's template. A common slip is a memory limit written with m (thousandths of a byte) for Mi.",
    },
  ],
  'pod-phase-regression': [
    {
      text: 'On the node, see whether it rebooted at that time. A runtime that wipes its containers at boot leaves kubelet with no status for them.',
      command: 'journalctl --list-boots | tail -n 3',
    },
    {
      text: "Nothing needs doing: init containers run again when a pod's sandbox is recreated, and the pod is Pending meanwhile.",
      variants: ['init-rerun'],
    },
    {
      text: 'Nothing needs doing: a static pod that is added again keeps its UID and starts from Pending.',
      variants: ['static-pod'],
    },
    {
      text: "Check kubelet's version, and upgrade an old one: by 1.23 it keeps such pods Running.",
      command: ['kubectl get node {{node}} -o wide', 'kubectl get nodes -o wide'],
      variants: ['', 'illegal'],
    },
    {
      text: "If the node did not reboot, see who else writes the pod's status.",
      command: 'kubectl get pod -n {{namespace}} {{pod}} -o yaml --show-managed-fields',
      variants: ['', 'illegal'],
    },
  ],
  'pod-gone': [
    {
      text: 'Nothing needs doing, unless the pod should still exist. In that case see what deleted it.',
      command: 'kubectl get events -n {{namespace}} --field-selector involvedObject.name={{pod}}',
    },
  ],
};

export const NOT_THE_SANDBOX: Remedies = {
  'volume-failure': [
    describePod("Read the pod's FailedMount and FailedAttachVolume events for {{volume|the volume}}."),
    {
      text: 'Check that the claim is Bound, and that every Secret and ConfigMap that the pod mounts exists.',
      command: 'kubectl get pvc,secrets,configmaps -n {{namespace}}',
    },
    {
      text: 'For a disk, check that no other node still has it attached, and that its CSI driver runs on {{node|the node}}.',
      command: 'kubectl get volumeattachments',
    },
  ],
  'image-pull-failure': [
    describePod("Check the name and tag of {{image|the image}}, and the pod's imagePullSecrets."),
    {
      text: 'On the node, pull it by hand to test the way to the registry. This uses no pull secret.',
      command: 'crictl pull {{image}}',
    },
  ],
};

export const BLIND_SPOTS: Remedies = {
  'agent-silent': [
    { text: 'Check that {{node|the node}} is Ready.', command: ['kubectl get node {{node}}', 'kubectl get nodes'] },
    {
      text: "Check that the agent's pod runs there, and read its log.",
      command: [
        'kubectl get pods -A -o wide -l app.kubernetes.io/name=cniwatch,app.kubernetes.io/component=agent --field-selector spec.nodeName={{node}}',
        'kubectl get pods -A -o wide -l app.kubernetes.io/name=cniwatch',
      ],
    },
    {
      text: "The agent has never connected. Allow TCP port {{port|9473}} from every node to the aggregator's node in firewalls and security groups.",
      variants: ['never-connected'],
    },
  ],
  unknown: [
    ...FIND_OUT_MORE,
    { text: 'Once you know the cause, add a rule for it in a file given with --rules, so that it is named next time.' },
  ],
};
