/** Short, because the event loop accepts only one new connection in each turn. */
const SLICE_MS = 1;

/** For a long loop: null while its slice lasts, and then a promise of its next one. */
export type Pace = (sliceMs?: number) => Promise<void> | null;

/**
 * Shares one slice in each turn of the event loop among all the loops that use it, in rotation. So however many of them have a
 * backlog, a query waits for one slice, also while the garbage collector slows everything down.
 */
export function createPace(): Pace {
  const waiting: Array<{ sliceMs: number; resume: () => void }> = [];
  let until = 0;

  function grant(): void {
    const next = waiting.shift();
    until = performance.now() + (next?.sliceMs ?? 0);
    next?.resume();
    if (waiting.length > 0) setImmediate(grant);
  }

  return (sliceMs = SLICE_MS) => {
    if (performance.now() < until) return null;
    if (waiting.length === 0) setImmediate(grant);
    return new Promise((resume) => waiting.push({ sliceMs, resume }));
  };
}
