import { setTimeout as pause } from 'node:timers/promises';

/** Retries `check` until it returns without throwing, and gives its result. The last error explains a timeout. */
export async function eventually<T>(check: () => T | Promise<T>, { timeoutMs = 30_000, everyMs = 50 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await pause(everyMs);
  }
}
