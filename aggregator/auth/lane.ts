import { setTimeout as pause } from 'node:timers/promises';

export interface LaneLimits {
  concurrent: number;
  perSecond: number;
  waiting: number;
}

/** Runs calls in order, a few at a time and at a bounded rate. Rejects at once when too many wait. */
export function createLane(limits: LaneLimits): <T>(call: () => Promise<T>) => Promise<T> {
  const waiting: Array<() => void> = [];
  let running = 0;
  const release = (): void => {
    const next = waiting.shift();
    if (next) next();
    else running--;
  };
  return async (call) => {
    if (running < limits.concurrent) running++;
    else if (waiting.length >= limits.waiting) throw new Error('too many tokens are waiting for review');
    else await new Promise<void>((resolve) => waiting.push(resolve));
    const turn = pause((1000 * limits.concurrent) / limits.perSecond, undefined, { ref: false });
    try {
      return await call();
    } finally {
      void turn.then(release);
    }
  };
}
