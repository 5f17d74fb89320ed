import type { Remedies } from '../definition.ts';
import { FIND_DAEMON, restartDaemon } from './steps.ts';

export const CNI_PLUGIN: Remedies = {
  'cni-binary-missing': [
    {
      text: '{{referenceBinary}} is a reference plugin. Install the containernetworking/plugins release in {{directory|the binary directory}}.',
    },
    restartDaemon('{{ownBinary}} is copied to the node when the {{plugin}} pod starts there. Restart that pod.'),
    {
      text: 'On the node, confirm that {{binary|the plugin}} is not in the directory that the runtime searches.',
      command: 'ls -la {{directory|/opt/cni/bin}}',
    },
    {
      text: "If it is in another directory, point the runtime (bin_dir in containerd, plugin_dirs in CRI-O) and the plugin's installer at the same one.",
    },
    {
      text: 'If it is a reference plugin (bridge, host-local, loopback, portmap, macvlan and so on), install the containernetworking/plugins release in {{directory|that directory}}.',
      lacks: ['binary'],
    },
    restartDaemon(
      "If {{plugin}} installs it, restart that plugin's pod on the node, which copies its binaries again.",
      { needs: 'daemon', lacks: ['ownBinary'] },
    ),
  ],
  'cni-binary-broken': [
    {
      text: "On the node, check the binary's size, mode and architecture against the node's.",
      command: ['ls -lL {{path}}; file -L {{path}}; uname -m', 'ls -lL /opt/cni/bin; uname -m'],
    },
    {
      text: 'On the node, make it executable. If it already is, its filesystem is mounted noexec.',
      command: 'chmod +x {{path}}',
      variants: ['not-executable'],
    },
    {
      text: 'The file is empty, so a copy was cut short. Check that the disk has room before you install it again.',
      variants: ['empty'],
    },
    { text: "Replace it with the build for the node's architecture.", variants: ['wrong-architecture'] },
    {
      text: "On the node, see whether the kernel killed it or it crashed. A plugin that hangs is also killed when the runtime's deadline passes.",
      command: "journalctl -k --since -1h --no-pager | grep -iE 'oom|killed process|segfault'",
      variants: [''],
    },
    restartDaemon(
      "If it still cannot run, install the binary again. Restarting the plugin's pod on the node does that for the binaries that it ships.",
    ),
  ],
  'cni-daemon-unavailable': [
    {
      text: "Multus is waiting for the default network's plugin, so that is the one that is down. Check its pod first.",
      command: ['kubectl get pods -A -o wide --field-selector spec.nodeName={{node}}', 'kubectl get daemonsets -A'],
      variants: ['default-network'],
    },
    FIND_DAEMON,
    {
      text: 'On the node, see whether anything listens on {{socket}}. A socket file can outlive its daemon.',
      command: 'ss -xlp | grep -F {{socket}}',
    },
    { text: 'On the node, see whether anything listens on {{address}}.', command: 'ss -tlnp' },
    { text: 'On the node, check for {{path}}, which the daemon writes when it starts.', command: 'ls -l {{path}}' },
    {
      text: 'Flannel exits if the node has no pod CIDR, or one outside its own network. Compare this with net-conf.json in its ConfigMap.',
      command: "kubectl get node {{node}} -o jsonpath='{.spec.podCIDR}'",
      plugins: ['flannel'],
    },
    {
      text: "On the node, read ipamd's log. It often cannot start because its IAM role lacks a right.",
      command: 'tail -n 100 /var/log/aws-routed-eni/ipamd.log',
      plugins: ['aws-cni'],
    },
    restartDaemon('If the pod runs but does not answer, restart it.'),
    {
      text: 'On the node, if this plugin was uninstalled, its config was left behind: move it out of the config directory.',
      command: 'ls -la /etc/cni/net.d',
    },
  ],
  'cni-credentials': [
    {
      text: "The token is good, but its account lacks the right that the error names. Apply the RBAC of the plugin's own version.",
      variants: ['forbidden'],
    },
    {
      text: "The token in {{kubeconfig|the plugin's kubeconfig}} has expired. The plugin's pod on the node should renew it.",
      variants: ['token-expired'],
    },
    {
      text: "The plugin does not trust the certificate of {{address|the API server}}. Look for a rotated CA, a config left by an earlier cluster, a proxy in the runtime's environment, or an address that the certificate does not name.",
      variants: ['bad-certificate'],
    },
    {
      text: 'On the node, check that the kubeconfig which the CNI config names exists.',
      command: ['ls -l {{kubeconfig}}', 'grep -ri kubeconfig /etc/cni/net.d'],
      variants: ['no-kubeconfig'],
    },
    {
      text: 'On the node, check the clock: a wrong time makes valid tokens and certificates fail.',
      command: 'timedatectl',
      variants: ['', 'token-expired', 'bad-certificate'],
    },
    FIND_DAEMON,
    restartDaemon("Restart the plugin's pod on the node, so that it writes a new kubeconfig."),
    {
      text: 'calico-node renews the token only while it runs and CALICO_MANAGE_CNI is not false.',
      plugins: ['calico'],
    },
    {
      text: 'Thin Multus renews its token only when run with --cleanup-config-on-exit=true and --multus-conf-file=auto.',
      plugins: ['multus'],
    },
  ],
  'cni-rate-limited': [
    {
      text: 'See how many pods are starting on {{node|the node}}. Kubelet retries, so a burst clears by itself.',
      command: [
        'kubectl get pods -A --field-selector status.phase=Pending,spec.nodeName={{node}}',
        'kubectl get pods -A -o wide --field-selector status.phase=Pending',
      ],
    },
    FIND_DAEMON,
    {
      text: 'Cilium lowers its endpoint-create limit when it is slow. Give the agent more CPU, or raise the limit with api-rate-limit.',
      plugins: ['cilium'],
    },
    {
      text: 'On the node, if it does not clear, look for a plugin process that hangs while it holds the lock.',
      command: "ps -eo pid,etime,args | grep '[c]ni/bin'",
    },
    { text: 'Start fewer pods at once, or spread them over more nodes.' },
  ],
  'cni-state-corrupt': [
    {
      text: 'On the node, look for empty state files, which a power cut or a full disk leaves.',
      command: "find /var/lib/cni -type f -size 0 ! -name '*lock' -ls",
    },
    { text: 'On the node, look at the file that the error names.', command: 'ls -l {{path}}', needs: 'path' },
    {
      text: "On the node, remove the empty cached results. Kubelet's next retry then goes through.",
      command: 'find /var/lib/cni/results -type f -size 0 -delete',
    },
    {
      text: 'Azure CNI keeps its state in /var/run/azure-vnet.json and azure-vnet-ipam.json. Drain the node and reboot it to rebuild them.',
      plugins: ['azure-vnet'],
    },
  ],
};
