import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';

/** Sets V8 up for a large heap that must keep answering while it is marked. */
export function tuneCollector(): void {
  // Left alone, V8 lets the heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=30');
  // Or it aims to mark any heap within half a second, and takes the main thread for what the others do not manage.
  setFlagsFromString('--no-incremental-marking-task');
  // The main thread needs a core of its own.
  setFlagsFromString(`--concurrent-marking-max-worker-num=${Math.max(1, availableParallelism() - 1)}`);
}
