import type { Remedies } from '../definition.ts';
import { FIND_DAEMON, restartDaemon, runtimeLog, showAttachment } from './steps.ts';

export const CNI_CONFIG: Remedies = {
  'cni-config-missing': [
    FIND_DAEMON,
    {
      text: 'On the node, look for a file ending in .conflist, .conf or .json. If one is there, the runtime cannot load it.',
      command: 'ls -la {{directory|/etc/cni/net.d}}',
    },
    runtimeLog("On the node, read the runtime's log: it gives the load error that kubelet leaves out."),
    restartDaemon(
      "If the directory is empty, restart the plugin's pod on the node so that it writes its config again. If the cluster has no network plugin yet, install one. Pods stuck Terminating also need the config back.",
    ),
  ],
  'cni-config-invalid': [
    { text: 'On the node, find the fault in {{file}}.', command: 'python3 -m json.tool {{file}}' },
    {
      text: 'On the node, list the configs. containerd uses only the first in this order, even if it is broken.',
      command: 'LC_ALL=C ls -la {{directory|/etc/cni/net.d}}',
    },
    showAttachment('If {{network}} is a Multus attachment, the config to correct is its spec.config.'),
    {
      text: 'Correct the config: a list of plugins must be in a .conflist file, and every plugin in it must support its cniVersion.',
    },
    {
      text: 'On the node, if the file is a leftover, rename it so that the runtime takes the next one.',
      command: 'mv {{file}} {{file}}.disabled',
      needs: 'file',
    },
  ],
  'cni-config-not-loaded': [
    runtimeLog(
      'On the node, see whether the runtime tried to load {{file|the config}}. containerd misses a file that was moved or linked into place.',
    ),
    {
      text: 'On the node, make the runtime reload by renaming the file and renaming it back.',
      command: 'mv {{file}} {{file}}.reload && mv {{file}}.reload {{file}}',
    },
    {
      text: 'On the node, if that does not help, check that the runtime reads this directory and restart it. Running containers are not stopped.',
      command: 'systemctl restart {{runtimeUnit|containerd}}',
    },
  ],
};
