import { failedAttempt, kubeletLogLines, logLine } from '../support/kubelet-log.ts';

export const LINES_PER_ATTEMPT = 4;

/** Gives stretches of a kubelet log: one new failed attempt, then `healthyLines` that are made only once. */
export function createStretches(healthyLines: number, podOf: (attempt: number) => number) {
  const pool = [...kubeletLogLines({ lines: healthyLines * 25, failureShare: 0 })];
  const fillers = Array.from({ length: 25 }, (_, index) =>
    Buffer.from(`${pool.slice(index * healthyLines, (index + 1) * healthyLines).join('\n')}\n`),
  );
  let attempts = 0;
  function stretch() {
    const lines = failedAttempt(attempts, podOf(attempts)).map((statement) => `${logLine(statement, Date.now())}\n`);
    return [Buffer.from(lines.join('')), fillers[attempts++ % fillers.length]];
  }
  return {
    attempts: () => attempts,
    next: (count: number) => Buffer.concat(Array.from({ length: count }, stretch).flat()),
  };
}
