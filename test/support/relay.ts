import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { WebSocket, WebSocketServer } from 'ws';

/** Stands between agents and an aggregator on loopback: it shows each agent's frames, and can cut or freeze the link. */
export async function startRelay(target: string, onFrame: (text: string, node: string) => void = () => {}) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, autoPong: false });
  await once(server, 'listening');
  const frozen = new WeakSet<WebSocket>();
  server.on('connection', (agent, request) => {
    const { authorization } = request.headers;
    const aggregator = new WebSocket(target + request.url, { headers: authorization ? { authorization } : {} });
    let node = '';
    agent.pause();
    aggregator.on('open', () => agent.resume());
    agent.on('message', (data) => {
      const text = String(data);
      node ||= JSON.parse(text).node;
      onFrame(text, node);
      if (!frozen.has(agent) && aggregator.readyState === WebSocket.OPEN) aggregator.send(text);
    });
    aggregator.on('message', (data) => frozen.has(agent) || agent.send(String(data)));
    aggregator.on('pong', () => frozen.has(agent) || agent.pong());
    aggregator.on('error', () => {}).on('close', () => frozen.has(agent) || agent.terminate());
    agent.on('error', () => {}).on('close', () => aggregator.terminate());
  });
  const cut = () => server.clients.forEach((agent) => agent.terminate());
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut,
    /** The present connections stay open and carry nothing, as when a node is powered off. */
    freeze: () => server.clients.forEach((agent) => frozen.add(agent)),
    close: () => (cut(), server.close()),
  };
}
