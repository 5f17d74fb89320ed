/** Short, because the event loop accepts only one new connection in each turn. */
const SLICE_MS = 1;

/** For a long loop: null while its slice lasts, and then a promise of its next one. */
export type Pace = (sliceMs?: number) => Promise<void> | null;

/** Null, or what to wait for while the main thread is needed for something more urgent. */
export type StandAside = () => Promise<void> | null;

/**
 * Shares one slice in each turn of the event loop among all the loops that use it, in rotation. So however many of them have a
 * backlog, a query waits for one slice.
 */
export function createPace(standAside?: StandAside): Pace {
  const waiting: Array<{ sliceMs: number; resume: () => void }> = [];
  let until = 0;

  function schedule(): void {
    const pause = standAside?.();
    if (pause) void pause.then(() => setImmediate(grant));
    else setImmediate(grant);
  }

  function grant(): void {
    const next = waiting.shift();
    until = performance.now() + (next?.sliceMs ?? 0);
    next?.resume();
    if (waiting.length > 0) schedule();
  }

  return (sliceMs = SLICE_MS) => {
    if (performance.now() < until) return null;
    if (waiting.length === 0) schedule();
    return new Promise((resume) => waiting.push({ sliceMs, resume }));
  };
}
