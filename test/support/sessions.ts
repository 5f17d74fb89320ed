import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { type AuthOptions, createAuth } from '../../aggregator/auth/index.ts';
import { type SessionOptions, startSessions } from '../../aggregator/sessions/index.ts';
import type { Input } from '../../core/model/input.ts';
import { createTestHub } from './hub.ts';

interface Options extends Partial<Omit<SessionOptions, 'auth'>> {
  hub?: Parameters<typeof createTestHub>[0];
  auth?: Partial<AuthOptions>;
  tls?: https.ServerOptions;
  port?: number;
}

/** Real sessions and authentication on a real hub, with every input that reaches the hub recorded. */
export async function startTestSessions({
  hub: hubOptions,
  auth: authOptions,
  tls,
  port = 0,
  ...options
}: Options = {}) {
  const made = await createTestHub(hubOptions);
  const { hub } = made;
  const inputs: Input[] = [];
  const apply = hub.apply.bind(hub);
  hub.apply = (input) => (inputs.push(input), apply(input));
  const server: http.Server = tls ? https.createServer(tls) : http.createServer();
  server.on('request', (_request, response) => response.end());
  const auth = createAuth({ hub, listenHost: '127.0.0.1', ...authOptions });
  const sessions = startSessions(server, hub, { auth, heartbeatMs: 10_000, ...options });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const bound = (server.address() as AddressInfo).port;
  const stop = async () => {
    await sessions.close();
    server.close();
    await made.close();
  };
  onTestFinished(stop);
  return {
    ...made,
    server,
    sessions,
    stop,
    inputs,
    port: bound,
    url: `${tls ? 'wss' : 'ws'}://127.0.0.1:${bound}`,
    /** For a fake agent whose clock is right. */
    now: () => made.clock.now,
    failures: () => inputs.flatMap((input) => (input.kind === 'failure' ? [input.failure] : [])),
    reports: () => inputs.filter((input) => input.kind === 'report'),
    agentInputs: (node: string) => inputs.filter((input) => input.kind === 'agent').filter((it) => it.node === node),
  };
}
