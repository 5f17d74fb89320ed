import { setImmediate as yieldToLoop } from 'node:timers/promises';

/** Short, because the event loop accepts only one new connection in each turn. */
const SLICE_MS = 1;

/** For a long loop: gives a promise to wait for once it has had its slice, so that agents and the API get their turn. */
export function createPace(signal?: AbortSignal): () => Promise<void> | null {
  let until = performance.now() + SLICE_MS;
  async function rest(): Promise<void> {
    await yieldToLoop(undefined, { signal });
    until = performance.now() + SLICE_MS;
  }
  return () => (performance.now() < until ? null : rest());
}
