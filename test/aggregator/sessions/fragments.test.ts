import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { freeFramesEarly, nextFragments } from '../../../aggregator/sessions/fragments.ts';

// This reaches into `ws`, so an upgrade that moves the list must fail here.
test('each message arrives whole, and the list in which ws gathered it is emptied', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  onTestFinished(() => (client.terminate(), server.close()));
  const [[socket]] = await Promise.all([once(server, 'connection'), once(client, 'open')]);
  freeFramesEarly(socket);

  for (const word of ['first', 'second']) {
    const list = nextFragments(socket);
    client.send(word, { fin: false });
    client.ping();
    await once(socket, 'ping');
    expect(list.map(String)).toEqual([word]);
    client.send(' message');
    const [data] = await once(socket, 'message');
    expect([String(data), list]).toEqual([`${word} message`, []]);
  }
});
