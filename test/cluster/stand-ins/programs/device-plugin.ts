// Offers kubelet every VF in sysfs: `device-plugin RESOURCE SOCKET_DIR PCI_DIR`.
// Like the SR-IOV device plugin, it looks once, calls every VF healthy, and registers again when kubelet restarts.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { call, method } from './grpc.ts';

const [resourceName, sockets, pci] = process.argv.slice(2);
const endpoint = 'test-vf.sock';
const socket = join(sockets, endpoint);

const devices = readdirSync(join(pci, 'devices'))
  .filter((address) => existsSync(join(pci, 'devices', address, 'physfn')))
  .map((id) => ({ id, health: 'Healthy' }));

const REGISTER = method('/v1beta1.Registration/Register', 'RegisterRequest', 'Empty');
const SERVICE = {
  options: method('/v1beta1.DevicePlugin/GetDevicePluginOptions', 'Empty', 'Empty'),
  listAndWatch: method('/v1beta1.DevicePlugin/ListAndWatch', 'Empty', 'ListAndWatchResponse', true),
  allocate: method('/v1beta1.DevicePlugin/Allocate', 'AllocateRequest', 'AllocateResponse'),
};

const handlers = {
  options: (_, reply) => reply(null, {}),
  listAndWatch: (stream) => stream.write({ devices }),
  allocate: ({ request }, reply) =>
    reply(null, {
      containerResponses: request.containerRequests.map(({ deviceIds }) => ({ envs: { VFS: deviceIds.join() } })),
    }),
};

async function serveUntilKubeletRestarts() {
  const server = new Server();
  server.addService(SERVICE, handlers);
  try {
    rmSync(socket, { force: true });
    await promisify(server.bindAsync.bind(server))(`unix://${socket}`, ServerCredentials.createInsecure());
    await call(join(sockets, 'kubelet.sock'), REGISTER, { version: 'v1beta1', endpoint, resourceName });
    console.log(`registered ${devices.length} of ${resourceName}`);
    while (existsSync(socket)) await pause(500);
  } finally {
    server.forceShutdown();
  }
}

async function main() {
  for (;;) {
    await serveUntilKubeletRestarts().catch((error) => console.error(error.message));
    await pause(500);
  }
}

process.on('SIGTERM', () => process.exit());
void main();
