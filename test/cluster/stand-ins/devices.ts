import { api } from '../harness/api.ts';
import { soon } from '../harness/ask.ts';
import { CNIWATCH_IMAGE, STAND_INS } from '../harness/layout.ts';
import type { ClusterNode } from '../harness/node.ts';
import { agentPod, NAMESPACE } from '../harness/release.ts';

export const VF_RESOURCE = 'example.com/vf';
export const DEVICE_PLUGIN_LABELS = { app: 'test-device-plugin' };

const PLUGIN_NODE_LABEL = 'cniwatch.test/device-plugin';
const DAEMON_SETS = '/apis/apps/v1/namespaces/kube-system/daemonsets';

const hostPaths = { programs: STAND_INS, sockets: '/var/lib/kubelet/device-plugins', pci: '/sys/bus/pci' };

const DEVICE_PLUGIN = {
  metadata: { name: 'test-device-plugin' },
  spec: {
    selector: { matchLabels: DEVICE_PLUGIN_LABELS },
    template: {
      metadata: { labels: DEVICE_PLUGIN_LABELS },
      spec: {
        nodeSelector: { [PLUGIN_NODE_LABEL]: 'true' },
        hostNetwork: true,
        terminationGracePeriodSeconds: 1,
        volumes: Object.entries(hostPaths).map(([name, path]) => ({ name, hostPath: { path } })),
        containers: [
          {
            name: 'plugin',
            image: CNIWATCH_IMAGE,
            imagePullPolicy: 'Never',
            command: ['node', '/programs/device-plugin.cjs', VF_RESOURCE, '/sockets', '/pci'],
            volumeMounts: Object.keys(hostPaths).map((name) => ({ name, mountPath: `/${name}` })),
          },
        ],
      },
    },
  },
};

const labelNode = (node: ClusterNode, value: string | null) =>
  api.patch(`/api/v1/nodes/${node.name}`, { metadata: { labels: { [PLUGIN_NODE_LABEL]: value } } });

export const devicePluginPods = (node: ClusterNode) =>
  api.list(
    `/api/v1/namespaces/kube-system/pods?labelSelector=app=${DEVICE_PLUGIN_LABELS.app}&fieldSelector=spec.nodeName=${node.name}`,
  );

/** Runs the device plugin on a node, as a pod of a DaemonSet, and waits until the Node offers the VFs of `addNic`. */
export async function startDevicePlugin(node: ClusterNode) {
  await api.create(DAEMON_SETS, DEVICE_PLUGIN).catch((error) => {
    if (error.status !== 409) throw error;
  });
  await labelNode(node, 'true');
  await soon(async () => {
    const { status } = await api.get(`/api/v1/nodes/${node.name}`);
    if (!Number(status.allocatable[VF_RESOURCE])) throw new Error(`${node.name} offers no ${VF_RESOURCE}`);
  });
}

export async function stopDevicePlugin(node: ClusterNode) {
  await labelNode(node, null);
  await soon(async () => {
    if ((await devicePluginPods(node)).length > 0) throw new Error(`the device plugin still runs on ${node.name}`);
  });
}

/** Makes it as if the plugin had never run. Left alone, kubelet would remember the resource for five minutes. */
export async function forgetDevices(node: ClusterNode) {
  await stopDevicePlugin(node);
  const checkpoint = `${hostPaths.sockets}/kubelet_internal_checkpoint`;
  const { status } = await api.get(`/api/v1/nodes/${node.name}`);
  const remembered = (await node.attempt(['grep', '-q', VF_RESOURCE, checkpoint])).status === 0;
  if (!remembered && !(VF_RESOURCE in status.capacity)) return;
  await node.stop('kubelet');
  await node.remove(checkpoint);
  const without = { [VF_RESOURCE]: null };
  await api.patch(`/api/v1/nodes/${node.name}/status`, { status: { capacity: without, allocatable: without } });
  await node.start('kubelet');
  // The agent would warn of the missing plugin for an hour.
  const agent = await agentPod(node);
  if (agent) await api.delete(`/api/v1/namespaces/${NAMESPACE}/pods/${agent.metadata.name}`);
}
