import { expect, test } from 'vitest';
import { listIncidents } from '../../core/correlate/index.ts';
import { createTestHub } from '../support/hub.ts';
import { eventually } from '../support/wait.ts';
import { failPod } from './faults.ts';

const PODS = 1200;

test('while input goes on between the slices of a large commit, it holds pods and positions of one moment', async () => {
  const { hub, store } = await createTestHub({ manual: true });
  let failed = 0;
  const failOne = () => {
    failPod(hub, 'n1', 'shop', `web-${failed++}`);
    hub.shelf('position').set('n1', failed);
  };
  while (failed < PODS) failOne();
  let next = setImmediate(function again() {
    for (let more = 0; more < 20; more++) failOne();
    next = setImmediate(again);
  });
  const { commit } = store;
  store.commit = (...changes) => (clearImmediate(next), commit(...changes));
  await hub.flush();

  const { snapshot, entries } = await store.load(0);
  expect(failed).toBeGreaterThan(PODS);
  expect([snapshot.members.length, snapshot.incidents[0].incident.podCount, entries[0].value]).toEqual([
    failed,
    failed,
    failed,
  ]);
});

test('pods that are all due at once are looked at in slices, with no further tick needed', async () => {
  const { hub, clock } = await createTestHub({ manual: true });
  for (let pod = 0; pod < PODS; pod++) failPod(hub, 'n1', 'shop', `web-${pod}`);
  clock.now += 2 * 3_600_000;
  hub.tick();
  const [{ stuckPods }] = listIncidents(hub.state);
  expect([stuckPods > 0, stuckPods < PODS]).toEqual([true, true]);
  await eventually(() => expect(listIncidents(hub.state)).toEqual([]));
});
