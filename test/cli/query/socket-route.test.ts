import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { socketRoute } from '../../../cli/query/connection/socket-route.ts';

test('a stream that is no socket is reused for many requests, and gathers no listeners', async () => {
  const server = createServer((_request, response) => response.end('ok')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const streams = [];
  const dial = async () => {
    const socket = connect(server.address().port, '127.0.0.1');
    streams.push(Duplex.from({ readable: socket, writable: socket }).on('error', () => {}));
    return streams.at(-1);
  };
  const route = socketRoute({ dial, trust: null, host: 'localhost' });
  onTestFinished(() => {
    route.close();
    server.close().closeAllConnections();
  });

  const listeners = new Set();
  for (let request = 0; request < 20; request++) {
    const response = await route.send({ method: 'GET', path: '/', headers: {}, signal: new AbortController().signal });
    expect(String(Buffer.concat(await response.toArray()))).toBe('ok');
    listeners.add(streams[0].listenerCount('error'));
  }
  expect([streams.length, listeners.size]).toEqual([1, 1]);
});
