import type { Remedies } from '../definition.ts';
import { FIND_DAEMON, runtimeLog } from './steps.ts';

export const RUNTIME: Remedies = {
  'runtime-unavailable': [
    {
      text: 'On the node, see whether the runtime is running, and since when.',
      command: ['systemctl status {{runtimeUnit}}', 'systemctl status containerd crio'],
    },
    runtimeLog("On the node, read the runtime's log for a crash or an error in its config."),
    {
      text: 'On the node, see whether the runtime is stopped by a signal (state T) or blocked on a disk (state D).',
      command: "ps -eo pid,stat,wchan:20,comm | grep -E 'containerd|crio|dockerd'",
      variants: ['', 'hung'],
    },
    {
      text: 'On the node, restart the runtime. containerd and CRI-O leave running containers alone.',
      command: 'systemctl restart {{runtimeUnit}}',
    },
  ],
  'runtime-timeout': [
    runtimeLog(
      "On the node, find the first attempt in the runtime's log, and the step at which it stalls. A reserved name only follows from that attempt.",
    ),
    {
      text: 'On the node, look for CNI plugin processes that hang.',
      command: "ps -eo pid,etime,args | grep '[c]ni/bin'",
    },
    {
      text: 'On the node, check whether the disk or the CPU is saturated.',
      command: 'grep . /proc/pressure/*; uptime',
    },
    FIND_DAEMON,
    {
      text: 'On the node, if nothing is slow any more and the name stays reserved, restart the runtime.',
      command: 'systemctl restart {{runtimeUnit}}',
    },
  ],
  'runtime-misconfigured': [
    { text: 'See which handler each RuntimeClass asks for.', command: 'kubectl get runtimeclasses' },
    { text: "On the node, check that the runtime's config has {{handler|that handler}}.", command: 'crictl info' },
    {
      text: "On the node, check that {{binary}} is installed where the runtime's service finds it.",
      command: 'command -v {{binary}}',
    },
    {
      text: 'Install the shim or OCI runtime, add its handler and restart the runtime; or give the RuntimeClass a node selector for the nodes that have it.',
    },
  ],
  'runtime-storage-failure': [
    {
      text: "On the node, check the filesystem under the runtime's store. overlayfs cannot lie on overlayfs, NFS, old ZFS, or XFS without ftype=1.",
      command: 'df -hT /var/lib/containerd /var/lib/containers /var/lib/docker 2>/dev/null',
    },
    {
      text: 'On the node, look for disk and overlayfs errors.',
      command: 'journalctl -k -p warning --since -1h --no-pager',
    },
    {
      text: 'If the store is damaged, drain the node, stop kubelet and the runtime, and move the store aside. Every image is then pulled again.',
    },
  ],
  'sandbox-image-pull': [
    {
      text: 'On the node, pull the image by hand to see the whole error.',
      command: ['crictl pull {{image}}', 'crictl info | grep -i sandbox'],
    },
    {
      text: "Repair the node's way to the registry (DNS, proxy, CA, credentials), or set the runtime's sandbox_image (pause_image in CRI-O) to a mirror that it can reach.",
    },
    { text: 'If the node had the image before, garbage collection or a prune removed it: have the runtime pin it.' },
  ],
  'sandbox-vm-failure': [
    {
      text: 'On the node, check that it can run virtual machines. A cloud instance needs nested virtualisation.',
      command: "ls -l /dev/kvm /dev/vhost-vsock; grep -cE 'vmx|svm' /proc/cpuinfo",
    },
    {
      text: "On the node, read the hypervisor's and the guest agent's messages.",
      command: 'journalctl -t kata --since -15min --no-pager',
    },
    {
      text: "Check that the guest kernel, image and hypervisor in the runtime's configuration.toml belong to one release, and that the node has memory for the guest.",
    },
  ],
};
