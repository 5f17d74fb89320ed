import { setFlagsFromString } from 'node:v8';

/** About 8,000 lines a second. Below that, compiling costs more than it saves. */
const BUSY_BYTES = 8 * 2 ** 20;
const WINDOW_MS = 5000;

/**
 * The agent starts without V8's compilers, which would cost it a tenth more memory for ever. But a flood of
 * log lines is read several times faster with them, so they are on while one lasts. The result takes the size of each chunk.
 */
export function optimizeWhileBusy(setFlag: (flag: string) => void = setFlagsFromString): (bytes: number) => void {
  let window = { start: -Infinity, bytes: 0 };
  let calm: NodeJS.Timeout | null = null;

  function turnOff(): void {
    calm = null;
    setFlag('--no-opt --no-sparkplug');
  }

  return (bytes) => {
    const now = performance.now();
    if (now - window.start > WINDOW_MS) window = { start: now, bytes: 0 };
    if ((window.bytes += bytes) < BUSY_BYTES) return;
    if (calm === null) setFlag('--opt --sparkplug');
    calm = calm?.refresh() ?? setTimeout(turnOff, 2 * WINDOW_MS).unref();
  };
}
