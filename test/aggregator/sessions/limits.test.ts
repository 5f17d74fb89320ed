import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { MAX_FRAME_BYTES } from '../../../core/wire/limits.ts';
import { connectFakeAgent, openAgentSocket } from '../../support/fake-agent.ts';
import { startTestSessions } from '../../support/sessions.ts';
import { eventually } from '../../support/wait.ts';

const hello = { type: 'hello', protocol: 1, node: 'n1', version: '1', stream: 's', acknowledged: 0, time: 1 };

describe('limits', () => {
  it.each([
    ['{', /not JSON/],
    [Buffer.from('{}'), /not binary/],
    ['['.repeat(17), /at most 16 levels/],
    [JSON.stringify({ type: 'hello', protocol: 2 }), /protocol 2 is not supported/],
    [JSON.stringify({ ...hello, node: '../\u001b[2J' }), /^node is not valid/],
    [JSON.stringify({ type: 'heartbeat', time: 1 }), /first message must be hello/],
  ])('refuses %s and says why', async (frame, reason) => {
    const { url, inputs } = await startTestSessions();
    const peer = await openAgentSocket(url);
    peer.socket.send(frame);
    expect(await peer.refusal()).toMatch(reason);
    expect(inputs).toEqual([]);
  });

  it('takes brackets in a string, and fields that it does not know', async () => {
    const { url } = await startTestSessions();
    const peer = await openAgentSocket(url);
    peer.send({ ...hello, later: `\\"${'['.repeat(99)}` });
    await eventually(() => expect(peer.latest('welcome')).toBeDefined());
  });

  it('closes with 1009 on a frame that is too large', async () => {
    const { url } = await startTestSessions();
    const agent = await connectFakeAgent(url, 'n1');
    agent.socket.send('x'.repeat(MAX_FRAME_BYTES + 1));
    expect(await agent.closed).toBe(1009);
  });

  it.each(['heartbeat', 'ping'])('refuses a flood of %s frames', async (kind) => {
    const { url } = await startTestSessions({ limits: { frameBurst: 50, framesPerSecond: 1 } });
    const agent = await connectFakeAgent(url, 'n1');
    for (let count = 0; count < 200; count++) {
      if (kind === 'ping') agent.socket.ping();
      else agent.heartbeat();
    }
    expect(await agent.refusal()).toMatch(/at most 1 frames a second/);
  });

  it('slows a fast agent down, loses nothing of it, and serves another meanwhile', async () => {
    const { url, failures } = await startTestSessions({ limits: { bytesPerSecond: 100_000 } });
    const [fast, quiet] = await Promise.all(['fast', 'quiet'].map((node) => connectFakeAgent(url, node)));
    for (let frame = 0; frame < 30; frame++) fast.fail([{ message: 'x'.repeat(10_000) }]);
    quiet.fail([{ message: 'y' }]);
    await Promise.all([fast.delivered(), quiet.delivered()]);
    expect(failures()).toHaveLength(31);
    expect(failures().at(-1)?.node).toBe('fast');
  });

  it('ends connections that say nothing, before and after the upgrade', async () => {
    const { url, port, advance } = await startTestSessions({ limits: { greetingMs: 1000 } });
    const mute = await openAgentSocket(url);
    await once(connect(port, '127.0.0.1').resume(), 'close');
    await advance(2000);
    expect(await mute.refusal()).toMatch(/nothing was heard for 1 s/);
  });

  it('bounds the connections that are not sessions', async () => {
    const { url, port } = await startTestSessions({ limits: { connections: 2 } });
    for (const node of ['n1', 'n2', 'n3']) await connectFakeAgent(url, node);
    const idle = [connect(port, '127.0.0.1'), connect(port, '127.0.0.1')];
    await Promise.all(idle.map((socket) => once(socket, 'connect')));
    expect(await text(connect(port, '127.0.0.1'))).toMatch(/^HTTP\/1.1 503 .*more than 2 connections/s);
    idle.forEach((socket) => socket.destroy());
    await eventually(() => connectFakeAgent(url, 'n4'));
  });

  it('bounds the number of nodes', async () => {
    const { url } = await startTestSessions({ limits: { nodes: 1 } });
    await connectFakeAgent(url, 'n1');
    await expect(connectFakeAgent(url, 'n2')).rejects.toThrow(/at most 1 nodes/);
    await connectFakeAgent(url, 'n1');
  });
});
