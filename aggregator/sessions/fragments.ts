import type { WebSocket } from 'ws';

/** The list in which `ws` gathers the next message; undefined should a later version keep it elsewhere. */
export const nextFragments = (socket: WebSocket): Buffer[] | undefined =>
  (socket as { _receiver?: { _fragments?: Buffer[] } })._receiver?._fragments;

/**
 * `ws` drops each message's list of fragments without emptying it. The list is in the old heap by then, so it keeps the
 * frame alive until a full collection. And 64 MiB of such frames start a hurried one, which stalls every query.
 */
export function freeFramesEarly(socket: WebSocket): void {
  let fragments = nextFragments(socket);
  socket.on('message', () => {
    fragments?.splice(0);
    fragments = nextFragments(socket);
  });
}
