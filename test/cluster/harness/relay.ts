import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { eventually } from '../../support/wait.ts';
import { controlPlane } from './control-plane.ts';
import { RUN, STAND_INS } from './layout.ts';

// No route leads from a test's process into the cluster, so connections cross over through a Unix socket.

async function startRelay(ends: (path: string) => [listen: object, target: object]) {
  const name = `relay-${randomBytes(4).toString('hex')}`;
  const path = join(RUN, `${name}.sock`);
  controlPlane.define(name, [process.execPath, join(STAND_INS, 'relay.cjs'), JSON.stringify(ends(path))]);
  await controlPlane.start(name);
  const listening = await eventually(() => JSON.parse(controlPlane.log(name)));
  return { path, port: listening.port as number, stop: () => controlPlane.stop(name) };
}

/** Makes a server of the test's own, such as a webhook receiver, reachable from the nodes at `address`. */
export async function expose(server: Server) {
  const { path, port, stop } = await startRelay((path) => [{ host: controlPlane.address, port: 0 }, { path }]);
  await once(server.listen(path), 'listening');
  return { address: `${controlPlane.address}:${port}`, close: () => stop().then(() => void server.close()) };
}

/** Makes a port of a node reachable from the test at 127.0.0.1:`port`. */
export async function reach(node: { address: string }, nodePort: number) {
  const { path, stop } = await startRelay((path) => [{ path }, { host: node.address, port: nodePort }]);
  const server = createServer((socket) => pipeline(socket, connect(path), socket, () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => stop().then(() => void server.close()) };
}
