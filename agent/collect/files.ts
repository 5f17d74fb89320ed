import { closeSync, constants, openSync, readdirSync, readFileSync, readSync, type Stats } from 'node:fs';
import { type HostRoot, systemErrorText } from '../host-root.ts';

export type Read<T> =
  | { status: 'found'; value: T; stats: Stats; local: string }
  | { status: 'missing' }
  | { status: 'unknown'; reason: string; unmounted: boolean };

const MAX_FILE_BYTES = 2 ** 20;

const unreadable = (path: string, why: string): Read<never> => ({
  status: 'unknown',
  reason: `cannot read ${path}: ${why}`,
  unmounted: false,
});

function attempt<T>(host: HostRoot, path: string, read: (local: string, stats: Stats) => T): Read<T> {
  const found = host.resolve(path);
  if (found.status !== 'found') return found;
  try {
    return { status: 'found', value: read(found.local, found.stats), stats: found.stats, local: found.local };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === 'ENOENT' || code === 'ENOTDIR' ? { status: 'missing' } : unreadable(path, systemErrorText(error));
  }
}

/** Only regular files are opened, since opening a pipe would block the agent. */
export function readText(host: HostRoot, path: string, limit = MAX_FILE_BYTES): Read<string> {
  return attempt(host, path, (local, stats) => {
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > limit) throw new Error(`it is larger than ${limit / 2 ** 20} MiB`);
    return readFileSync(local, 'utf8');
  });
}

export const listNames = (host: HostRoot, path: string): Read<string[]> =>
  attempt(host, path, (local) => readdirSync(local));

export const valueOf = <T>(read: Read<T>): T | null => (read.status === 'found' ? read.value : null);

/** Null when `read` throws: files of the kernel's come and go while they are being read. */
export function orNull<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

export function readStart(local: string, length: number): Uint8Array {
  const descriptor = openSync(local, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const bytes = new Uint8Array(length);
    return bytes.subarray(0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}
