import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cniwatch } from '../../support/cli.ts';
import { tempDir } from '../../support/temp.ts';

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

async function errorOf(...args: string[]) {
  const { status, stdout, stderr } = await cniwatch(args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(/^error: [^\n]+\n$/);
  return stderr;
}

test('nothing listens', async () => {
  const { url, close } = await serve(() => {});
  close();
  const commands = [['status'], ['incidents', '--watch'], ['pod', 'a/b'], ['ui', '--no-open'], ['version']];
  for (const error of await Promise.all(commands.map((command) => errorOf(...command, '--server', url)))) {
    expect(error).toBe(`error: cannot reach the aggregator at ${url}: connection refused\n`);
  }
  expect(await errorOf('status', '--timeout', '1s', '--server', url)).toMatch(/^error: gave up after 1s: /);
});

test.each<[string, RequestListener, string]>([
  ['never answers', () => {}, 'no answer in time'],
  ['stops halfway', (_request, response) => response.write('{"nodes":'), 'no answer in time'],
])('a server that %s', async (_what, listener, reason) => {
  const { url } = await serve(listener);
  expect(await errorOf('nodes', '--server', url, '--request-timeout', '300ms')).toContain(reason);
});

test.each<[string, RequestListener, string]>([
  ['is another program', (_request, response) => response.end('<html>'), 'is that the right address?'],
  ['is a gateway with nothing behind it', (_request, response) => response.writeHead(502).end(), 'HTTP 502'],
  ['hangs up', (request) => request.socket.destroy(), 'it closed the connection'],
  [
    'refuses in escape codes',
    (_request, response) => response.writeHead(400).end('{"error":"\\u001b[2J\\nx"}'),
    '\\u001b[2J x',
  ],
])('a server that %s', async (_what, listener, reason) => {
  expect(await errorOf('nodes', '--server', (await serve(listener)).url)).toContain(reason);
});

test('https to a plain port', async () => {
  const { url } = await serve(() => {});
  expect(await errorOf('nodes', '--server', url.replace('http', 'https'))).toContain('it does not speak TLS');
});

test('a token file is read as Windows saves it, and a bad one is named', async () => {
  const tokens: unknown[] = [];
  const { url } = await serve((request, response) => {
    tokens.push([request.url, request.headers.authorization]);
    response.end('{"nodes":[]}');
  });
  const file = join(tempDir(), 'token');
  const args = ['--server', `${url}/behind/ingress/`, '--token-file', file, 'nodes'];
  expect(await errorOf(...args)).toBe(`error: cannot read --token-file ${file}: no such file or directory\n`);
  writeFileSync(file, 'one\ntwo\n');
  expect(await errorOf(...args)).toContain('must hold one token');
  writeFileSync(file, '\ufeffopen-sesame\r\n', 'utf16le');
  expect((await cniwatch(args)).status).toBe(0);
  expect(tokens).toEqual([['/behind/ingress/api/v1/nodes', 'Bearer open-sesame']]);
});
