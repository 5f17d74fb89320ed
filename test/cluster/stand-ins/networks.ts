import { readFileSync } from 'node:fs';
import { api } from '../harness/api.ts';
import { API_SERVER, KUBECONFIG } from '../harness/layout.ts';
import type { ClusterNode } from '../harness/node.ts';
import { VF_RESOURCE } from './devices.ts';

export const NETWORKS_ANNOTATION = 'k8s.v1.cni.cncf.io/networks';
export const OVN_ANNOTATION = 'k8s.ovn.org/pod-networks';

async function writeKubeconfig(node: ClusterNode, path: string, server = API_SERVER) {
  const config = JSON.parse(readFileSync(KUBECONFIG, 'utf8'));
  config.clusters[0].cluster.server = server;
  await node.write(path, JSON.stringify(config));
  return path;
}

/** Puts a Calico-like plugin ahead of the bridge. Each ADD fails unless the API at `server` answers it. */
export async function useCalico(node: ClusterNode, { server = API_SERVER, timeoutMs = 2000 } = {}) {
  const kubeconfig = await writeKubeconfig(node, '/etc/cni/net.d/calico-kubeconfig', server);
  await node.write('/var/lib/calico/nodename', node.name);
  const calico = { type: 'calico', datastore_type: 'kubernetes', kubernetes: { kubeconfig }, timeoutMs };
  await node.writeCniConfig(node.cniConfig({ before: [calico] }));
}

/** Puts an OVN-like plugin ahead of the bridge. Each ADD waits for OVN_ANNOTATION, which only the test can set. */
export async function useOvn(node: ClusterNode, { timeoutMs = 2000 } = {}) {
  // The real plugin's daemon is healthy in this fault, and the agent checks that its socket answers.
  const socket = '/run/ovn-kubernetes/cni/ovn-cni-server.sock';
  await node.sh('mkdir -p ${1%/*}', socket);
  const listen = `fs.rmSync(process.argv[1], { force: true }); http.createServer((_, r) => r.end()).listen(process.argv[1])`;
  node.define('ovnkube-node', [process.execPath, '-e', listen, socket]);
  await node.start('ovnkube-node');
  const ovn = { type: 'ovn-k8s-cni-overlay', kubeconfig: KUBECONFIG, timeoutMs };
  await node.writeCniConfig(node.cniConfig({ before: [ovn] }));
}

/** Wraps the bridge in a Multus-like plugin, which adds the networks that a pod's NETWORKS_ANNOTATION names. */
export async function useMultus(node: ClusterNode) {
  const kubeconfig = await writeKubeconfig(node, '/etc/cni/net.d/multus.d/multus.kubeconfig');
  const multus = { type: 'multus', kubeconfig, delegates: [node.cniConfig()] };
  await node.writeCniConfig({ cniVersion: '1.0.0', name: 'multus-cni-network', plugins: [multus] });
}

/** A NetworkAttachmentDefinition for the sriov stand-in. Other `annotations` make it a faulty one. */
export function createAttachment(
  namespace: string,
  name: string,
  annotations: Record<string, string> = { 'k8s.v1.cni.cncf.io/resourceName': VF_RESOURCE },
) {
  return api.create(`/apis/k8s.cni.cncf.io/v1/namespaces/${namespace}/network-attachment-definitions`, {
    apiVersion: 'k8s.cni.cncf.io/v1',
    kind: 'NetworkAttachmentDefinition',
    metadata: { name, annotations },
    spec: { config: JSON.stringify({ cniVersion: '1.0.0', name, type: 'sriov' }) },
  });
}

export const ATTACHMENT_DEFINITION_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'network-attachment-definitions.k8s.cni.cncf.io' },
  spec: {
    group: 'k8s.cni.cncf.io',
    scope: 'Namespaced',
    names: {
      plural: 'network-attachment-definitions',
      singular: 'network-attachment-definition',
      kind: 'NetworkAttachmentDefinition',
      shortNames: ['net-attach-def'],
    },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: { spec: { type: 'object', properties: { config: { type: 'string' } } } },
          },
        },
      },
    ],
  },
};
