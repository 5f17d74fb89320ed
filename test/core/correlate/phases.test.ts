import { expect, test } from 'vitest';
import { texts, world } from './world.ts';

test.each([
  ['an init container that runs again', { initializing: true }],
  ['a static pod', { staticUid: 'hash' }],
])('%s after a reboot is expected, and the reboot explains it', (_, fields) => {
  const cluster = world();
  cluster.run('a');
  cluster.node('n1', { bootId: 'boot-2' });
  cluster.pod('a', fields);
  expect(cluster.open()).toMatchObject([{ cause: 'pod-phase-regression', severity: 'info', urgent: false }]);
  expect(texts(cluster.open()[0].evidence)).toContain('n1 rebooted');
  expect(cluster.open()[0].summary).toMatch(/1 pod on n1, as expected after a reboot\.$/);
});

test('any other move back to Pending is illegal and urgent, even once it is undone', () => {
  const cluster = world();
  for (const pod of ['a', 'b', 'init']) cluster.run(pod);
  for (const pod of ['a', 'b']) cluster.pod(pod);
  cluster.pod('init', { initializing: true });
  cluster.wait(2);
  for (const pod of ['a', 'b']) cluster.run(pod);
  expect(cluster.all()).toMatchObject([
    { state: 'open', severity: 'info', podCount: 1 },
    { state: 'resolved', severity: 'warning', urgent: true, podCount: 2, operations: ['phase'] },
  ]);
  expect(cluster.all().map(({ summary }) => summary.split(': ')[1])).toEqual([
    '1 pod on n1, as expected.',
    '2 pods on n1.',
  ]);
});

test('each boot has its own incident', () => {
  const cluster = world();
  for (const bootId of ['boot-2', 'boot-3']) {
    cluster.run('a');
    cluster.node('n1', { bootId });
    cluster.pod('a');
    cluster.wait(1);
  }
  expect(cluster.all().map(({ state }) => state)).toEqual(['open', 'resolved']);
});

test('a new pod of the same name is no regression', () => {
  const cluster = world();
  cluster.run('db-0');
  cluster.pod('db-0', { uid: 'another' });
  expect(cluster.all()).toEqual([]);
});
