import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

/** For a program that cannot take port 0, or that must come back on the same port. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
