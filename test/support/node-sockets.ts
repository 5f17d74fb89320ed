import { once } from 'node:events';
import { mkdirSync, mkdtempSync, renameSync, rmdirSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Listens on a socket whose path may be longer than the kernel takes. The file outlives the server. */
export async function listenAt(server: Server, path: string) {
  mkdirSync(dirname(path), { recursive: true });
  const short = mkdtempSync(`${dirname(path).length > 95 ? tmpdir() : dirname(path)}/.`);
  await once(server.listen(join(short, 's')), 'listening');
  renameSync(join(short, 's'), path);
  rmdirSync(short);
}

/** What a killed daemon leaves behind. */
export async function leaveStaleSocket(path: string) {
  const server = createServer();
  await listenAt(server, path);
  await new Promise((resolve) => server.close(resolve));
}
