import { describe, expect, it } from 'vitest';
import { connectFakeAgent } from '../../support/fake-agent.ts';
import { startTestSessions } from '../../support/sessions.ts';
import { eventually } from '../../support/wait.ts';

const HOUR = 3_600_000;
const numbered = (...numbers: number[]) => numbers.map((number) => ({ message: `failure ${number}` }));

describe('delivery', () => {
  it('acknowledges only after the commit, but takes failures in meanwhile', async () => {
    const { url, hub, failures } = await startTestSessions({ hub: { manual: true } });
    const agent = await connectFakeAgent(url, 'n1');
    agent.fail(numbered(1, 2));
    agent.fail(numbered(3));
    await agent.delivered('received');
    expect(failures()).toHaveLength(3);
    expect(agent.latest('ack')).toBeUndefined();

    const again = await connectFakeAgent(url, 'n1');
    expect(again.welcome).toMatchObject({ received: 3, committed: 0 });
    await eventually(async () => {
      await hub.flush();
      expect(again.latest('ack')?.committed).toBe(3);
    });
  });

  it('applies a number once, across overlapping frames and a restart', async () => {
    const first = await startTestSessions();
    const agent = await connectFakeAgent(first.url, 'n1');
    agent.fail(numbered(1, 2));
    agent.fail(numbered(2, 3), 2);
    await agent.delivered();
    expect(first.failures().map(({ message }) => message)).toEqual(['failure 1', 'failure 2', 'failure 3']);
    await first.stop();

    const second = await startTestSessions({ hub: { dataDir: first.dataDir } });
    const back = await connectFakeAgent(second.url, 'n1');
    back.fail(numbered(1, 2, 3, 4), 1);
    await back.delivered();
    expect(second.failures().map(({ message }) => message)).toEqual(['failure 4']);
  });

  it('keeps streams and nodes apart', async () => {
    const { url, failures } = await startTestSessions();
    for (const [node, stream] of ['n1 a', 'n2 a', 'n1 b', 'n1 a'].map((pair) => pair.split(' '))) {
      const agent = await connectFakeAgent(url, node, { stream });
      agent.fail(numbered(1), 1);
      await eventually(() => expect(agent.latest('received')).toBeDefined());
    }
    expect(failures().map(({ node }) => node)).toEqual(['n1', 'n2', 'n1']);
  });

  it('counts skipped numbers as dropped, but not those that an earlier aggregator acknowledged', async () => {
    const { url, sessions } = await startTestSessions();
    const agent = await connectFakeAgent(url, 'n1', { acknowledged: 100 });
    agent.fail(numbered(101));
    agent.fail(numbered(109), 109);
    agent.fail(numbered(109), 109);
    await agent.delivered();
    expect(sessions.status().dropped).toBe(7);
  });

  it('lets no failure speak for another node or for an event', async () => {
    const { url, failures } = await startTestSessions();
    const agent = await connectFakeAgent(url, 'n1');
    agent.fail([{ message: 'x', node: 'n2', source: 'event', series: { key: 'k', count: 900, firstTime: null } }]);
    await agent.delivered();
    expect(failures()[0]).toMatchObject({ node: 'n1', source: 'kubelet-log' });
    expect(failures()[0]).not.toHaveProperty('series');
  });

  it("moves times to the aggregator's clock, also after the node's has jumped", async () => {
    const { url, now, failures, reports } = await startTestSessions();
    let error = -500 * HOUR;
    const agent = await connectFakeAgent(url, 'n1', { now: () => now() + error });
    agent.report({});
    agent.fail([{ message: 'a', time: now() + error - 9000 }]);
    error = 3 * HOUR;
    agent.heartbeat();
    agent.fail([now() + error - 4000, now() + 99 * HOUR, null].map((time) => ({ message: 'b', time })));
    await agent.delivered();
    expect(failures().map(({ time }) => time! - now())).toEqual([-9000, -4000, 0, 0]);
    expect(reports().map(({ clockOffset }) => clockOffset)).toEqual([500 * HOUR, -3 * HOUR]);
  });

  it('replaces the older session of a node without calling the node absent', async () => {
    const { url, sessions, agentInputs } = await startTestSessions();
    const older = await connectFakeAgent(url, 'n1');
    await connectFakeAgent(url, 'n1');
    expect(await older.refusal()).toMatch(/newer session of the node n1/);
    expect(sessions.status().connected).toBe(1);
    expect(agentInputs('n1').map(({ state }) => state)).toEqual(['connected']);
  });

  it('sends agents away once superseded', async () => {
    const { url, hub } = await startTestSessions();
    const agent = await connectFakeAgent(url, 'n1');
    hub.supersede('test');
    hub.tick();
    expect(await agent.closed).toBe(1001);
    await expect(connectFakeAgent(url, 'n1')).rejects.toThrow(/503.*taken over/);
  });
});
