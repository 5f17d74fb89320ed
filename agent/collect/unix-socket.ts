import { closeSync, openSync } from 'node:fs';
import { basename, dirname } from 'node:path';

const MAX_SOCKET_PATH_BYTES = 107;

/** A path by which a socket can be reached until `release`, however long the host root makes its own. */
export function shortSocketPath(local: string): { path: string; release: () => void } {
  if (Buffer.byteLength(local) <= MAX_SOCKET_PATH_BYTES && /^[\w./-]+$/.test(local))
    return { path: local, release() {} };
  const directory = openSync(dirname(local), 'r');
  return { path: `/proc/self/fd/${directory}/${basename(local)}`, release: () => closeSync(directory) };
}
