import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createKubeClient } from '../../kube/index.ts';
import { startApi, writeKubeconfig } from '../kube/setup.ts';
import { tempDir } from '../support/temp.ts';

const VERSION = { method: 'GET', path: '/version' };

/** An API server that wants a client certificate, and whose own is good only for the name `api.test`. */
async function startSecureApi() {
  const directory = tempDir();
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api.test -keyout key -out crt';
  try {
    execFileSync('openssl', request.split(' '), { cwd: directory, stdio: 'ignore' });
  } catch (cause) {
    throw new Error('this test needs openssl: apt-get install openssl', { cause });
  }
  const [cert, key] = ['crt', 'key'].map((name) => readFileSync(join(directory, name)));
  const { api } = await startApi({ tls: { cert, key, ca: cert, requestCert: true } });
  const client = (more = {}, user = { 'client-certificate': 'crt', 'client-key': 'key' }) => {
    const cluster = { server: api.url, 'certificate-authority': 'crt', 'tls-server-name': 'api.test', ...more };
    return createKubeClient({ kubeconfig: writeKubeconfig({ directory, cluster, user }) });
  };
  return { api, client };
}

test('verifies the server by tls-server-name and presents a client certificate', async () => {
  const { client } = await startSecureApi();
  expect((await client().request(VERSION)).status).toBe(200);
  await expect(client({ 'tls-server-name': 'other.test' }).request(VERSION)).rejects.toThrow(/does not match/);
  await expect(client({ 'certificate-authority': undefined }).request(VERSION)).rejects.toThrow(/self-signed/);
  await expect(client({}, {}).request(VERSION)).rejects.toThrow(/^cannot reach/);
});

test('goes through proxy-url, and keeps its connection', async () => {
  const { api, client } = await startSecureApi();
  const tunnels = [];
  const proxy = createServer().on('connect', (_request, socket) => {
    const upstream = connect(Number(new URL(api.url).port), '127.0.0.1');
    for (const end of [socket, upstream]) end.on('error', () => {});
    tunnels.push(socket);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const kube = client({ 'proxy-url': `http://127.0.0.1:${proxy.address().port}` });
  for (let n = 0; n < 3; n++) expect((await kube.request(VERSION)).status).toBe(200);
  expect(tunnels).toHaveLength(1);
});
