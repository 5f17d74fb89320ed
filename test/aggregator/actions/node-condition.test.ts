import { expect, test } from 'vitest';
import { START } from '../../support/hub.ts';
import { nodeObject, podObject } from '../../support/kube-objects.ts';
import { HOLD, startCluster } from './setup.ts';

const conditions = ({ api }, name) => api.all('nodes').find(({ metadata }) => metadata.name === name).status.conditions;
const own = (cluster, name = 'n1') => conditions(cluster, name).find(({ type }) => type === 'PodSandboxUnavailable');
const recover = ({ api }, { metadata: { name, uid }, spec }) => api.put(podObject({ name, uid, node: spec.nodeName }));
const finding = (cause, severity = 'critical') => ({
  ...{ cause, severity, subject: 'x', summary: 'It is broken.', plugin: null, network: null },
  ...{ since: START, evidence: [], details: {} },
});

test('is set after the hold, once, and clears when the pods start', async () => {
  const cluster = await startCluster({ nodeCondition: 'on' });
  const pod = cluster.stick('web');
  await cluster.pass(HOLD - 5000);
  expect(own(cluster)).toBeUndefined();
  await cluster.pass(20_000, { watching: false });
  await cluster.pass(60_000);
  expect(own(cluster)).toMatchObject({ status: 'True', reason: 'CniBinaryMissing' });
  expect(cluster.writes()).toMatchObject([{ headers: { 'content-type': 'application/strategic-merge-patch+json' } }]);
  recover(cluster, pod);
  await cluster.pass(60_000);
  expect(own(cluster).status).toBe('False');
  expect(cluster.decisions).toEqual([
    'Set the node condition PodSandboxUnavailable=True (CniBinaryMissing) on n1.',
    'Set the node condition PodSandboxUnavailable=False (NoSandboxIncident) on n1.',
  ]);
});

test('a finding alone sets it, unless it is a warning or concerns only devices', async () => {
  const cluster = await startCluster({ nodeCondition: 'on' });
  cluster.report('n1', [finding('cni-binary-missing')]);
  cluster.report('n2', [finding('ipam-exhausted', 'warning')]);
  cluster.report('n3', [finding('device-pool-unavailable')]);
  await cluster.pass(60_000);
  expect(cluster.writes().map(({ name }) => name)).toEqual(['n1']);
});

test('is not set on a node that is not Ready', async () => {
  const cluster = await startCluster({ nodeCondition: 'on' });
  cluster.api.put(nodeObject('n1', { ready: false, message: 'kubelet is unwell' }));
  cluster.stick('web');
  await cluster.pass(60_000);
  expect(cluster.writes()).toEqual([]);
});

test('an unknown error sets it only on nodes where several pods meet it', async () => {
  const cluster = await startCluster({ nodeCondition: 'on' });
  for (const [n, node] of ['n1', 'n1', 'n1', 'n2', 'n3'].entries()) cluster.stick(`odd-${n}`, { node }, 'it declined');
  await cluster.pass(60_000);
  expect(cluster.incidents()).toMatchObject([{ cause: 'unknown', severity: 'critical', scope: 'cluster' }]);
  expect(cluster.writes().map(({ name }) => name)).toEqual(['n1']);
});

test('clears on one node of a cluster incident while the others still fail', async () => {
  const cluster = await startCluster({ nodeCondition: 'on' });
  const [first] = ['n1', 'n2', 'n3'].map((node) => cluster.stick(`web-${node}`, { node }));
  await cluster.pass(40_000);
  recover(cluster, first);
  await cluster.pass(20_000);
  expect(['n1', 'n2', 'n3'].map((name) => own(cluster, name).status)).toEqual(['False', 'True', 'True']);
});

test('after a restart with an empty store it waits for the agents, then clears only where the fault is gone', async () => {
  const cluster = await startCluster({ nodeCondition: 'on' });
  for (const node of ['n1', 'n2']) cluster.report(node, [finding('cni-binary-missing')]);
  await cluster.pass(40_000);
  await cluster.restart({ keepStore: false });
  await cluster.pass(30_000);
  expect(cluster.writes()).toHaveLength(2);
  cluster.report('n2', [finding('cni-binary-missing')]);
  await cluster.pass(100_000);
  expect([own(cluster, 'n1').status, own(cluster, 'n2').status]).toEqual(['False', 'True']);
  expect(cluster.writes()).toHaveLength(3);
});

test('patches at most twenty nodes in a round', async () => {
  const nodes = Array.from({ length: 25 }, (_, n) => `n${n}`);
  const cluster = await startCluster({ nodeCondition: 'on' }, nodes);
  for (const node of nodes) cluster.stick(`web-${node}`, { node });
  await cluster.pass(30_000, { stepMs: 30_000 });
  expect(cluster.writes()).toHaveLength(20);
  await cluster.pass(5000);
  expect(cluster.writes()).toHaveLength(25);
});

test('a dry run tells of both changes and makes neither', async () => {
  const cluster = await startCluster({ nodeCondition: 'dry-run' });
  const pod = cluster.stick('web');
  await cluster.pass(90_000);
  recover(cluster, pod);
  await cluster.pass(60_000);
  expect(cluster.writes()).toEqual([]);
  expect(cluster.decisions.map((text) => /^Dry run: would set .*=(\w+)/.exec(text)[1])).toEqual(['True', 'False']);
});
