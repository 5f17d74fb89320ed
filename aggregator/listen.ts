import { once } from 'node:events';
import { createServer } from 'node:net';
import { errorText } from '../core/text.ts';
import type { AggregatorOptions } from './options.ts';

/** Thousands of agents come back at once after a restart. */
export const BACKLOG = 4096;

const REASONS: Record<string, string> = {
  EADDRINUSE: 'the port is in use',
  EADDRNOTAVAIL: 'this machine does not have that address',
  EACCES: 'permission denied',
};

/** Run before the store is taken over: a second start by mistake must not supersede the first and then exit. */
export async function checkCanListen({ host, port }: AggregatorOptions['listen']): Promise<void> {
  const probe = createServer((socket) => socket.destroy()).listen({ host, port });
  try {
    await once(probe, 'listening');
  } catch (error) {
    const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? errorText(error);
    throw new Error(`cannot listen on ${host} port ${port}: ${reason}`);
  }
  await once(probe.close(), 'close');
}
