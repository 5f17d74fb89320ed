import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Finding } from '../../core/model/finding.ts';
import { CNIWATCH, cniwatch } from '../support/cli.ts';
import { connectFakeAgent } from '../support/fake-agent.ts';
import { failure, startFakeApiServer } from '../support/fake-api-server.ts';
import { podObject } from '../support/kube-objects.ts';
import { type Flags, startAggregator } from '../support/processes.ts';
import { selfSigned } from '../support/self-signed.ts';
import { tempDir } from '../support/temp.ts';
import { eventually } from '../support/wait.ts';

export const TOKEN = 'a-token-for-these-tests';

export const missingBinary = (): Finding => ({
  cause: 'cni-binary-missing',
  subject: 'bridge',
  severity: 'critical',
  summary: 'The plugin bridge is in no bin directory.',
  plugin: 'bridge',
  network: 'pods',
  since: Date.now(),
  evidence: [],
  details: { binary: 'bridge', directory: '/opt/cni/bin' },
});

/** A real aggregator with a token file, and the CLI pointed at it. */
export async function direct(flags: Flags = {}) {
  const dataDir = tempDir();
  const tokenFile = join(dataDir, 'token');
  writeFileSync(tokenFile, TOKEN);
  async function start(port = 0) {
    const started = await startAggregator({ dataDir, tokenFile, heartbeat: '10m', port, ...flags });
    onTestFinished(() => void started.stop('SIGKILL'));
    return started;
  }
  const aggregator = await start();
  const where = ['--server', aggregator.url, '--token-file', tokenFile];
  return {
    aggregator,
    where,
    restart: () => start(aggregator.port),
    run: (...args: string[]) => cniwatch([...where, ...args]),
    agent: (node: string) => connectFakeAgent(aggregator.wsUrl, node, { token: TOKEN }),
    /** Waits until so many incidents are open, and gives them. */
    open: (count: number) =>
      eventually(async () => {
        const { incidents } = await aggregator.api('incidents', TOKEN);
        expect(incidents).toHaveLength(count);
        return incidents;
      }),
  };
}

/** A command that stays, such as a watch. */
export function background(args: string[], env = {}) {
  const child = spawn(process.execPath, [CNIWATCH, ...args], { env: { ...process.env, KUBECONFIG: '/none', ...env } });
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (seen[name] += chunk));
  onTestFinished(() => void child.kill('SIGKILL'));
  return {
    child,
    seen,
    status: once(child, 'close').then(([status]) => status),
    shows: (pattern: RegExp, stream: keyof typeof seen = 'stdout') =>
      eventually(() => (expect(seen[stream]).toMatch(pattern), pattern.exec(seen[stream])!)),
  };
}

export function aggregatorPod(name: string, port: number, namespace = 'cniwatch') {
  const pod = podObject({
    name,
    namespace,
    labels: { 'app.kubernetes.io/name': 'cniwatch', 'app.kubernetes.io/component': 'aggregator' },
    annotations: {
      'cniwatch.io/ca-configmap': 'the-ca',
      'cniwatch.io/server-name': 'aggregator.test',
      'cniwatch.io/reader-service-account': 'the-reader',
      'cniwatch.io/audience': 'the-audience',
    },
  });
  Object.assign(pod.spec.containers[0], { ports: [{ name: 'api', containerPort: port }] });
  return pod;
}

export const caConfigMap = (ca: string, namespace = 'cniwatch') => ({
  kind: 'ConfigMap',
  metadata: { name: 'the-ca', namespace },
  data: { 'ca.crt': ca },
});

/** The user's way to the stand-in API server. It adds the pod proxy, and a runtime that can freeze. */
async function startFront(apiUrl: string) {
  const front = { frozen: false, mayProxy: true, proxied: [] as string[], url: '' };
  const server = http.createServer((request, response) => {
    const [, port, path] = /\/pods\/https:[^:]+:(\d+)\/proxy(.*)/.exec(request.url!) ?? [];
    if (port && !front.mayProxy) return void response.writeHead(403).end(JSON.stringify(failure(403, 'forbidden')[1]));
    if (port) front.proxied.push(path);
    const { authorization: _, ...headers } = request.headers;
    const options = { method: request.method, headers, rejectUnauthorized: false, agent: false };
    const onward = port
      ? https.request(`https://127.0.0.1:${port}${path}`, options)
      : http.request(apiUrl + request.url, options);
    onward.on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)));
    request.pipe(onward.on('error', () => response.destroy()));
    response.on('close', () => onward.destroy());
  });
  const tunnels: Socket[] = [];
  server.on('upgrade', (request, socket: Socket) => {
    tunnels.push(socket.on('error', () => {}));
    if (front.frozen) return;
    const onward = connect(Number(new URL(apiUrl).port), '127.0.0.1').on('error', () => socket.destroy());
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    onward.write(`GET ${request.url} HTTP/1.1\r\n${headers.join('')}\r\n`);
    socket.pipe(onward).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
    for (const socket of tunnels) socket.destroy();
  });
  return Object.assign(front, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

/** A real aggregator set up as the chart does it, with TLS and TokenReview, behind a stand-in API server. */
export async function inCluster(namespace = 'cniwatch') {
  const api = await startFakeApiServer({ namespace: 'shop' });
  onTestFinished(() => api.close());
  const dataDir = tempDir();
  const { cert, key } = selfSigned('aggregator.test');
  const front = await startFront(api.url);
  const file = (name: string, text: string) => (writeFileSync(join(dataDir, name), text), join(dataDir, name));
  const kubeconfig = file('kubeconfig', readFileSync(api.kubeconfig, 'utf8').replace(api.url, front.url));
  const files = { tlsCert: file('crt', cert), tlsKey: file('key', key), tokenFile: file('token', TOKEN) };
  const aggregator = await startAggregator({
    ...files,
    dataDir,
    kubeconfig: api.kubeconfig,
    namespace,
    readerServiceAccount: 'the-reader',
    audience: 'the-audience',
    heartbeat: '10m',
  });
  onTestFinished(() => void aggregator.stop('SIGKILL'));
  api.put(aggregatorPod('aggregator-1', aggregator.port, namespace), caConfigMap(cert, namespace));
  return {
    api,
    front,
    aggregator,
    files,
    kubeconfig,
    run: (...args: string[]) => cniwatch(args, { env: { KUBECONFIG: kubeconfig } }),
    agent: (node: string) => connectFakeAgent(aggregator.wsUrl, node, { token: TOKEN, rejectUnauthorized: false }),
  };
}
