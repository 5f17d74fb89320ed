import { expect, test } from 'vitest';
import { startCluster } from './setup.ts';

const ours = ({ api }) => api.all('events').filter(({ source }) => source.component === 'cniwatch');

test('by default nothing is written', async () => {
  const cluster = await startCluster({});
  cluster.stick('web');
  await cluster.pass(60_000);
  expect(cluster.incidents()).toHaveLength(1);
  expect(cluster.api.calls).toEqual([]);
});

test('a stuck pod gets one Event once its cause has settled, and it is on the timeline', async () => {
  const cluster = await startCluster({ podEvents: 'on' });
  const { uid } = cluster.stick('web').metadata;
  await cluster.pass(5000);
  expect(cluster.writes()).toEqual([]);
  await cluster.pass(120_000);
  const [incident] = cluster.incidents();
  expect(cluster.writes()).toHaveLength(1);
  expect(ours(cluster)).toMatchObject([{ type: 'Warning', involvedObject: { kind: 'Pod', name: 'web', uid } }]);
  expect(ours(cluster)[0].message).toMatch(new RegExp(`^cni-binary-missing: .*incidents ${incident.id}$`));
  expect(incident.timeline.filter(({ kind }) => kind === 'action')).toMatchObject([
    { text: 'Wrote an Event with the cause on default/web.' },
  ]);
});

test('after a restart there is no second Event: by the store, or else by its name', async () => {
  const cluster = await startCluster({ podEvents: 'on' });
  cluster.stick('web');
  await cluster.pass(20_000);
  await cluster.restart({ keepStore: true });
  await cluster.pass(20_000);
  expect(cluster.writes()).toHaveLength(1);
  await cluster.restart({ keepStore: false });
  await cluster.pass(20_000);
  expect(ours(cluster)).toHaveLength(1);
  expect(cluster.decisions).toHaveLength(1);
});

test('many pods are told ten at a time, in few timeline lines', async () => {
  const cluster = await startCluster({ podEvents: 'on' });
  for (let n = 0; n < 25; n++) cluster.stick(`web-${n}`);
  await cluster.pass(15_000, { stepMs: 15_000 });
  await cluster.pass(1000);
  expect(ours(cluster)).toHaveLength(10);
  await cluster.pass(70_000);
  expect(ours(cluster)).toHaveLength(25);
  expect(cluster.decisions.map((text) => /and (\d+) more/.exec(text)[1])).toEqual(['7', '12']);
});

test('a refusal is told once and tried again', async () => {
  const cluster = await startCluster({ podEvents: 'on' });
  cluster.api.allows = () => false;
  cluster.stick('web');
  await cluster.pass(100_000);
  expect(cluster.writes()).toHaveLength(2);
  expect(cluster.decisions).toEqual([expect.stringMatching(/Could not write .* cannot create resource "events"/)]);
  cluster.api.allows = () => true;
  await cluster.pass(60_000);
  expect(ours(cluster)).toHaveLength(1);
});

test('a dry run only says what it would do', async () => {
  const cluster = await startCluster({ podEvents: 'dry-run' });
  cluster.stick('web');
  await cluster.pass(120_000);
  expect(cluster.writes()).toEqual([]);
  expect(cluster.decisions).toEqual(['Dry run: would write an Event with the cause on default/web.']);
});

test.each([
  ['a stale watch', (cluster) => (cluster.health.state = 'stale')],
  ['a superseded aggregator', (cluster) => cluster.hub().supersede('test')],
])('%s writes nothing', async (_, spoil) => {
  const cluster = await startCluster({ podEvents: 'on', nodeCondition: 'on' });
  cluster.stick('web');
  spoil(cluster);
  await cluster.pass(60_000);
  expect(cluster.writes()).toEqual([]);
});
