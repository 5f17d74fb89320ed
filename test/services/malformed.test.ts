import { connect } from 'node:net';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { aggregatorForTest } from '../support/deployment.ts';
import { connectFakeAgent, type FakeAgent } from '../support/fake-agent.ts';
import { eventually } from '../support/wait.ts';

const FRAMES = 7000;
const REQUESTS = 3000;
const seed = Number(process.env.FC_SEED ?? 1);

const finding = {
  ...{ cause: 'cni-binary-missing', subject: 'bridge', severity: 'critical' as const, summary: 'bridge is missing.' },
  ...{ plugin: 'bridge', network: null, since: 1, evidence: ['e'], details: { binary: 'bridge' } },
};
const failure = {
  ...{ source: 'kubelet-log', time: 1, node: 'bystander', pod: { namespace: 'a', name: 'b', uid: 'c' } },
  ...{ sandboxId: null, operation: 'setup', message: 'odd', series: { key: 'k', count: 9, firstTime: 1 } },
};
const MESSAGES = [
  { type: 'hello', protocol: 1, node: 'bystander', version: '1', stream: 's', acknowledged: 0, time: 1 },
  {
    type: 'report',
    node: 'bystander',
    facts: { log: { status: 'ok', data: { kind: 'file', path: '/l' } }, sandboxes: { status: 'ok', data: [] } },
    findings: [{ ...finding, cause: 'cni-config-missing' }],
    warnings: [],
  },
  { type: 'failures', first: 1, time: 1, failures: [failure] },
  { type: 'heartbeat', time: 1 },
  { type: 'token', token: 't' },
];

const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom<unknown>(
    undefined,
    -1,
    1e308,
    2 ** 53,
    '',
    '__proto__',
    'constructor',
    '\u001b[2J',
    'x'.repeat(20_000),
  ),
);

/** Replaces one value, anywhere in the message. */
function mutate(value: unknown, path: number[], replacement: unknown): unknown {
  if (typeof value !== 'object' || value === null || path.length === 0) return replacement;
  const copy = structuredClone(value) as Record<string, unknown>;
  const keys = Object.keys(copy);
  const key = keys[path[0] % keys.length] ?? '0';
  copy[key] = mutate(copy[key], path.slice(1), replacement);
  return copy;
}

const message = fc.constantFrom<unknown>(...MESSAGES);
const frame = fc.oneof(
  {
    weight: 6,
    arbitrary: fc
      .tuple(message, fc.array(fc.nat(99), { minLength: 1, maxLength: 5 }), oddValue)
      .map((parts) => JSON.stringify(mutate(...parts))),
  },
  fc.tuple(message, fc.nat(200)).map(([whole, length]) => JSON.stringify(whole).slice(0, length)),
  fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes)),
);

const ROUTES = ['/agent', '/api/v1/incidents', '/api/v1/incidents/', '/api/v1/nodes/', '/api/v1/pods/a/', '/'];
const QUERIES = ['', '?since=', '?limit=', '?node=', '?all=', '%', '/../'];
const HEADERS = [
  'Upgrade: websocket\r\nConnection: Upgrade',
  'Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ',
  'Content-Type: application/json\r\nContent-Length: 9\r\nX: ',
  'Transfer-Encoding: chunked\r\nX: ',
  'Content-Length: ',
  'Origin: ',
  'Authorization: Bearer ',
];
const noise = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.webSegment());
const request = fc
  .tuple(
    fc.constantFrom('GET', 'GET', 'GET', 'POST', 'DELETE', 'BREW'),
    fc.constantFrom(...ROUTES, '/api/v1/silences'),
    fc.constantFrom(...QUERIES),
    fc.constantFrom(...HEADERS),
    fc.tuple(noise, noise, noise),
  )
  .map(([method, route, query, header, [a, b, body]]) =>
    [`${method} ${route}${query}${a} HTTP/1.1`, 'Host: localhost', header + b, '', body].join('\r\n'),
  );

function exchange(port: number, text: string) {
  return new Promise<string>((resolve) => {
    let reply = '';
    const socket = connect(port, '127.0.0.1').end(text);
    socket.on('data', (chunk) => (reply += chunk)).on('error', () => {});
    socket.on('close', () => resolve(reply));
  });
}

/** True if the session has outlived the frame: a sound frame that follows it is still answered. */
function survives(agent: FakeAgent, data: string | Buffer) {
  agent.socket.send(data, { binary: typeof data !== 'string' && data.length % 2 === 0 });
  agent.send({ type: 'failures', first: 1, time: 1, failures: [failure] });
  return new Promise<boolean>((resolve) => {
    agent.socket.once('message', (reply) => resolve(!String(reply).includes('"refused"')));
    void agent.closed.then(() => resolve(false));
  });
}

it(
  'stays up through 10,000 malformed frames and requests, with another node as it was',
  { timeout: 600_000 },
  async () => {
    const aggregator = await aggregatorForTest({ heartbeat: '10m' });
    const bystander = await connectFakeAgent(aggregator.wsUrl, 'bystander');
    bystander.report({}, [finding]);
    bystander.fail([{ message: 'failed to find plugin "bridge" in path [/opt/cni/bin]' }]);
    await bystander.delivered();
    const state = async () => [
      await aggregator.api('nodes/bystander'),
      await aggregator.api('incidents?node=bystander'),
    ];
    const before = await eventually(async () => {
      const now = await state();
      expect(now[1].incidents).toMatchObject([{ attempts: 1 }]);
      return now;
    });

    let refused = 0;
    for (const [index, data] of fc.sample(frame, { numRuns: FRAMES, seed }).entries()) {
      const agent = await connectFakeAgent(aggregator.wsUrl, 'noisy', { stream: `s${index}` });
      if (!(await survives(agent, data))) refused++;
      await agent.close();
    }
    const faults = [];
    for (const text of fc.sample(request, { numRuns: REQUESTS, seed })) {
      if (/^HTTP\/1.1 5/.test(await exchange(aggregator.port, text))) faults.push(text);
    }

    expect(faults).toEqual([]);
    expect(refused).toBeGreaterThan(FRAMES / 2);
    expect(refused).toBeLessThan(FRAMES);
    // How the node compares with the others rightly changes, now that there is another.
    before[1].incidents[0].comparison = 'only on this node';
    expect(await state()).toEqual(before);
    expect(bystander.socket.readyState).toBe(bystander.socket.OPEN);
    await aggregator.api('nodes/noisy');
    expect(
      aggregator
        .log()
        .split('\n')
        .filter((line) => line.includes('"level":"error"')),
    ).toEqual([]);
  },
);
