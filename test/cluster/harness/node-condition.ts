import { expect } from 'vitest';
import { api, condition } from './api.ts';
import { soon } from './ask.ts';
import { kubectl } from './control-plane.ts';
import { nodes, type ClusterNode } from './node.ts';

const TYPE = 'PodSandboxUnavailable';

export const ownCondition = async (node: ClusterNode) => condition(await api.get(`/api/v1/nodes/${node.name}`), TYPE);

export const conditionBecomes = (node: ClusterNode, wanted: object) =>
  soon(async () => expect(await ownCondition(node)).toMatchObject(wanted));

/** With the command of docs/actions.md. */
export async function removeConditions() {
  const patch = JSON.stringify({ status: { conditions: [{ type: TYPE, $patch: 'delete' }] } });
  await kubectl(['patch', 'node', ...nodes.map(({ name }) => name), '--subresource=status', '-p', patch]);
  for (const node of nodes) expect(await ownCondition(node)).toBeUndefined();
}
