import { VF_RESOURCE } from '../stand-ins/devices.ts';
import { createAttachment, NETWORKS_ANNOTATION, useMultus } from '../stand-ins/networks.ts';
import { addNic } from '../stand-ins/sysfs.ts';
import type { ClusterNode } from './node.ts';
import { container, workloads } from './pods.ts';

/** Chart values under which repair may delete the pods that are made here. */
export const REPAIR = { mode: 'on', selector: 'restart-on-reboot=true', devicePluginSelector: 'app=failed-plugin' };

/** A Deployment's pod that asks for a VF on a node where no device plugin has registered. */
export async function deployBeforeDevicePlugin(node: ClusterNode) {
  const pods = await workloads('early');
  addNic(node);
  await Promise.all([useMultus(node), createAttachment(pods.namespace, 'fronthaul')]);
  await pods.deploy('radio', 1, {
    node,
    labels: { 'restart-on-reboot': 'true' },
    annotations: { [NETWORKS_ANNOTATION]: 'fronthaul' },
    limits: { [VF_RESOURCE]: 1 },
  });
  return pods;
}

export async function deployFailedDevicePlugin(node: ClusterNode) {
  const plugins = await workloads('plugin');
  const containers = [container('plugin', { command: ['/no-such-program'] })];
  await plugins.deploy('failed-plugin', 1, { node, spec: { containers, hostNetwork: true } });
  return plugins;
}
