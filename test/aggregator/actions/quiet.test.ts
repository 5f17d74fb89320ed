import { expect, test } from 'vitest';
import { joiningNodeObject, nodeObject } from '../../support/kube-objects.ts';
import { startCluster } from './setup.ts';

test('a node that has just joined gets no event and no condition until its quiet time is over', async () => {
  const cluster = await startCluster({ podEvents: 'on', nodeCondition: 'on' });
  cluster.api.put(joiningNodeObject('fresh', cluster.clock.now));
  cluster.stick('web', { node: 'fresh' });
  await cluster.pass(120_000, { stepMs: 30_000 });
  cluster.api.put(nodeObject('fresh'));
  await cluster.pass(50_000, { stepMs: 10_000 });
  expect(cluster.writes()).toEqual([]);
  await cluster.pass(20_000);
  const written = cluster.writes().map(({ resource }) => resource);
  expect(written.sort()).toEqual(['events', 'nodes/status']);
});
