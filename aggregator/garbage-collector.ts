import { constants, type PerformanceEntry, PerformanceObserver } from 'node:perf_hooks';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import type { StandAside } from '../kube/pace.ts';

/** A smaller heap is marked before a query would notice. */
const LARGE_HEAP = 128 * 2 ** 20;
/** Collections follow closer than this while pods are listed, and standing aside for each would slow that down. */
const MIN_GAP_MS = 2500;
/** V8 ends its marking only when something is allocated, so work must not stop altogether. */
const WAIT_MS = 200;
const MAX_MARKING_MS = 1500;

export function tuneCollector(): void {
  // Left alone, V8 lets the heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=30');
  // Or Node.js 20 marks on the main thread between all turns of the event loop. Later versions read this only at start.
  setFlagsFromString('--no-incremental-marking-task');
}

/**
 * While V8 marks a large heap, each 256 KiB that the main thread allocates costs it up to 5 ms of marking.
 * Work that can wait then does, and leaves the thread to queries.
 */
export class Marking {
  private waitUntil = 0;
  private endedAt = -Infinity;
  private readonly waiting = new Set<() => void>();

  began(heapBytes: number): void {
    const now = performance.now();
    if (heapBytes >= LARGE_HEAP && now - this.endedAt >= MIN_GAP_MS) this.waitUntil = now + MAX_MARKING_MS;
  }

  ended(): void {
    [this.endedAt, this.waitUntil] = [performance.now(), 0];
    for (const resume of this.waiting) resume();
  }

  readonly standAside: StandAside = () => {
    if (performance.now() >= this.waitUntil) return null;
    return new Promise((resolve) => {
      const resume = (): void => {
        clearTimeout(timer);
        this.waiting.delete(resume);
        resolve();
      };
      const timer = setTimeout(resume, WAIT_MS);
      this.waiting.add(resume);
    });
  };
}

/** Tells `marking` of this process's full collections, until the function that it gives is called. */
export function observeCollections(marking: Pick<Marking, 'began' | 'ended'>): () => void {
  const observer = new PerformanceObserver((list) => {
    for (const entry of list.getEntries()) {
      const { kind } = (entry as PerformanceEntry & { detail: { kind: number } }).detail;
      if (kind === constants.NODE_PERFORMANCE_GC_INCREMENTAL) marking.began(getHeapStatistics().used_heap_size);
      else if (kind === constants.NODE_PERFORMANCE_GC_MAJOR) marking.ended();
    }
  });
  observer.observe({ entryTypes: ['gc'] });
  return () => observer.disconnect();
}
