import { expect, onTestFinished, test, vi } from 'vitest';
import { pino } from 'pino';
import { Succession } from '../../aggregator/succession.ts';
import { createKubeClient } from '../../kube/index.ts';
import { failure, FakeApiServer } from '../support/fake-api-server.ts';
import { podObject } from '../support/kube-objects.ts';

async function setUp() {
  const api = await new FakeApiServer().start();
  onTestFinished(() => api.close());
  function start(podName: string) {
    const pod = podObject({ name: podName, namespace: 'cniwatch' });
    api.put(pod);
    const state = { now: Date.UTC(2026, 0, 1), reason: null as string | null };
    const hub = {
      log: pino({ level: 'silent' }),
      now: () => state.now,
      supersede: (reason: string) => void (state.reason ??= reason),
      superseded: () => state.reason !== null,
    };
    const onVacant = vi.fn();
    const kube = createKubeClient({ kubeconfig: api.kubeconfig });
    const succession = new Succession(hub, kube, { namespace: 'cniwatch', podName, lease: 'lease', onVacant });
    const check = (afterMs = 5000) => ((state.now += afterMs), succession.tick());
    return { pod, state, onVacant, check, confirm: () => succession.confirm() };
  }
  return { api, start, holder: () => api.all('leases')[0]?.spec.holderIdentity };
}

test('the newest aggregator takes the Lease, and the older one stands down and leaves it', async () => {
  const { start, holder } = await setUp();
  const [older, newer] = [start('older'), start('newer')];
  for (const aggregator of [older, older, newer, older, older, newer]) await aggregator.check();
  expect([older.state.reason, newer.state.reason]).toEqual(['the pod newer has taken the Lease lease', null]);
  expect(holder()).toBe('newer');
});

test('a renewal cannot undo a takeover that came between its read and its write', async () => {
  const { api, start, holder } = await setUp();
  const older = start('older');
  await older.check();
  api.intercept = ({ verb }) => {
    if (verb === 'update') api.put({ ...api.all('leases')[0], spec: { holderIdentity: 'newer' } });
  };
  await older.check();
  expect(holder()).toBe('newer');
});

test('an aggregator whose pod is being deleted, or is gone, stands down without taking the Lease', async () => {
  const { api, start, holder } = await setUp();
  const [evicted, gone] = [start('evicted'), start('gone')];
  api.put({ ...evicted.pod, metadata: { ...evicted.pod.metadata, deletionTimestamp: '2026-01-01T00:00:00Z' } });
  api.intercept = ({ name }) => (name === 'gone' ? failure(404, 'not found', { reason: 'NotFound' }) : undefined);
  await Promise.all([evicted.check(), gone.check()]);
  expect(evicted.state.reason).toBe('its pod cniwatch/evicted was deleted');
  expect(gone.state.reason).toBe('its pod cniwatch/gone was deleted');
  expect(holder()).toBeUndefined();
});

test("no outage, refusal or proxy's 404 stops an aggregator", async () => {
  const { api, start } = await setUp();
  const only = start('only');
  await only.check();
  for (const answer of [failure(500, 'etcd'), failure(403, 'forbidden'), [404, 'no route'] as [number, string]]) {
    api.intercept = () => answer;
    await only.check(3_600_000);
  }
  await api.stop();
  await only.check(3_600_000);
  expect(only.state.reason).toBeNull();
});

test('a superseded aggregator asks for a fresh start only once its successor has stopped renewing', async () => {
  const { start } = await setUp();
  const [older, newer] = [start('older'), start('newer')];
  for (const aggregator of [older, newer, older, newer, older, newer, older]) await aggregator.check(61_000);
  expect(older.onVacant).not.toHaveBeenCalled();
  await older.check(61_000);
  expect(older.onVacant).toHaveBeenCalled();
});

test('after a silence, an aggregator is not sure to be the newest until it has asked again', async () => {
  const { api, start } = await setUp();
  const [older, newer] = [start('older'), start('newer')];
  await older.check();
  await newer.check();
  expect(await older.confirm()).toBe(true);
  older.state.now += 60_000;
  expect(await older.confirm()).toBe(false);
  expect(older.state.reason).toBe('the pod newer has taken the Lease lease');

  api.intercept = () => failure(403, 'forbidden');
  newer.state.now += 60_000;
  expect(await newer.confirm()).toBe(true);
  await api.stop();
  newer.state.now += 60_000;
  expect([await newer.confirm(), newer.state.reason]).toEqual([false, null]);
});
