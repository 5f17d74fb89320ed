import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { sandboxFailure } from '../aggregator/faults.ts';
import { cniwatch } from '../support/cli.ts';
import { connectFakeAgent } from '../support/fake-agent.ts';
import { queryPostgres, startPostgres } from '../support/postgres.ts';
import { startAggregator } from '../support/processes.ts';
import { tempDir } from '../support/temp.ts';
import { eventually } from '../support/wait.ts';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => void (postgres = await startPostgres()));
beforeEach(() => postgres.start());
afterAll(() => postgres?.close());

async function start(url: string) {
  const aggregator = await startAggregator({ dataDir: tempDir(), heartbeat: '5m' }, { CNIWATCH_DATABASE_URL: url });
  onTestFinished(async () => void (await aggregator.stop('SIGKILL')));
  const agent = await connectFakeAgent(aggregator.wsUrl, 'n1');
  const fail = (pod: string) => agent.fail([sandboxFailure('n1', 'shop', pod, Date.now())]);
  const incidents = async () => (await aggregator.api('incidents?all=true')).incidents;
  return { ...aggregator, agent, fail, incidents };
}

test('while PostgreSQL is down diagnosis goes on; afterwards nothing is missing, also for a successor', async () => {
  const url = await postgres.createDatabase();
  const first = await start(url);
  first.fail('before');
  await first.agent.delivered();
  const [{ id }] = await first.incidents();

  await postgres.stop();
  first.fail('during');
  await first.agent.delivered('received');
  await eventually(async () => expect((await first.api('status')).store.error).toContain('ECONNREFUSED'));
  expect(await first.incidents()).toMatchObject([{ id, podCount: 2 }]);
  expect(first.agent.latest('ack')?.committed).toBe(1);
  expect(first.log() + JSON.stringify(await first.api('status'))).not.toContain(postgres.password);

  await postgres.start();
  await first.agent.delivered();
  expect(await first.api('status')).toMatchObject({ store: { kind: 'postgresql', lasting: true, error: null } });

  const second = await start(url);
  expect(await second.incidents()).toMatchObject([{ id, podCount: 2, attempts: 2 }]);
  expect(second.agent.welcome.received).toBe(2);
  await first.agent.closed;
});

test('it starts and diagnoses with PostgreSQL down, and catches up', async () => {
  const url = await postgres.createDatabase();
  await postgres.stop();
  const { agent, fail, incidents, api, url: base } = await start(url);
  fail('web');
  await agent.delivered('received');
  expect(await incidents()).toMatchObject([{ podCount: 1 }]);
  expect((await api('status')).warnings[0]).toContain('The store has been failing');
  expect((await fetch(`${base}/readyz`)).status).toBe(200);

  await postgres.start();
  await agent.delivered();
  expect(await queryPostgres(url, 'SELECT name FROM cniwatch_members')).toEqual([{ name: 'web' }]);
});

test('a wrong password is named in status and shown nowhere', async () => {
  const { api, log } = await start((await postgres.createDatabase()).replace(postgres.password, 'wr0ng-s3cret'));
  const status = await api('status');
  expect(status.store.error).toContain('password authentication failed');
  expect(log() + JSON.stringify(status)).not.toContain('s3cret');
});

test('a newer format ends it with status 2', async () => {
  const url = await postgres.createDatabase();
  await (await start(url)).stop();
  await queryPostgres(url, 'UPDATE cniwatch_meta SET format = 99');
  const { status, stderr } = await cniwatch([
    'aggregator',
    '--no-kubernetes',
    '--listen=127.0.0.1:0',
    '--database-url',
    url,
  ]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^error: .*a newer cniwatch wrote it \(format 99.*\n$/)]);
  expect(stderr).not.toContain(postgres.password);
});
