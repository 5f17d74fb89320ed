import type { Remedies } from '../definition.ts';
import { showPodField } from './steps.ts';

export const HOST: Remedies = {
  'cgroup-failure': [
    {
      text: 'On the node, check that kubelet and the runtime use the same cgroup driver.',
      command: 'grep -i cgroupDriver /var/lib/kubelet/config.yaml; crictl info | grep -i cgroup',
    },
    {
      text: 'On the node, check that the controllers are enabled, and look for tens of thousands of leaked cgroups.',
      command: 'cat /sys/fs/cgroup/cgroup.controllers /proc/cgroups',
    },
    { text: 'On the node, check that systemd answers.', command: 'systemctl is-system-running' },
    { text: 'Set both to the systemd driver and restart them. If cgroups have leaked, drain the node and reboot it.' },
  ],
  'host-resources-exhausted': [
    { text: 'On the node, check free space and inodes.', command: 'df -h; df -i', variants: ['', 'disk', 'inodes'] },
    {
      text: "On the node, compare the number of threads with the limits of the kernel and of the runtime's service.",
      command:
        'cat /proc/loadavg /proc/sys/kernel/pid_max; systemctl show -p TasksCurrent -p TasksMax {{runtimeUnit|containerd}}',
      variants: ['', 'pids'],
    },
    {
      text: 'On the node, compare open files with their limit, and check the inotify limits, which give the same error.',
      command: 'sysctl fs.file-nr fs.inotify',
      variants: ['', 'file-descriptors'],
    },
    {
      text: 'On the node, check free memory and what uses it.',
      command: 'free -m; ps -eo rss,pid,comm --sort=-rss | head',
      variants: ['', 'memory'],
    },
    {
      text: 'On the node, if the disk has room, check the other limits that report "no space left on device".',
      command: 'sysctl user.max_net_namespaces fs.mount-max kernel.keys.maxkeys net.core.bpf_jit_limit',
      variants: ['', 'disk'],
    },
    {
      text: 'On the node, free space on {{path|the full filesystem}}, starting with images that no container uses.',
      command: 'crictl rmi --prune',
      variants: ['disk', 'inodes'],
    },
    {
      text: "Stop the workload that leaks processes, and set kubelet's podPidsLimit so that one pod cannot take them all.",
      variants: ['pids'],
    },
    {
      text: 'Restart or limit the process that uses the most, or raise the limit.',
      variants: ['', 'file-descriptors', 'memory'],
    },
  ],
  'security-policy-denied': [
    {
      text: 'On the node, find the denial.',
      command: "ausearch -m avc,seccomp -ts recent; journalctl -k --since -1h --no-pager | grep -iE 'denied|seccomp'",
    },
    showPodField(
      'If the pod names a profile or an SELinux label, check that this node has it.',
      '.spec.securityContext',
    ),
    {
      text: 'Install the missing profile or policy package (container-selinux, apparmor), or update runc and libseccomp. A node that is itself a container needs nesting allowed.',
    },
  ],
  'dns-config-invalid': [
    {
      text: 'On the node, see which file kubelet uses, and whether it exists.',
      command: 'grep resolvConf /var/lib/kubelet/config.yaml; ls -lL {{path|/etc/resolv.conf}}',
    },
    {
      text: 'On the node, if the file is under /run/systemd/resolve, check the service that writes it.',
      command: 'systemctl status systemd-resolved',
    },
    {
      text: "Start that service, or set kubelet's resolvConf to a file that lists real name servers and restart kubelet.",
    },
  ],
};
