import type { Failure } from '../../core/model/failure.ts';

const SLACK_MS = 5000;
const LONGEST_BATCH_MS = 3_600_000;

/**
 * A line in a file names no year and no zone, and the agent does not share the host's zone. But the line is known to
 * have been written between two times, so a batch that claims otherwise is moved there, with its spacing kept.
 */
export function createDater(): (failures: Failure[], after: number, before: number) => void {
  let shift = 0;
  return (failures, after, before) => {
    const latest = failures.findLast(({ time }) => time !== null)?.time ?? null;
    const fits = (time: number): boolean => time >= after - SLACK_MS && time <= before + SLACK_MS;
    if (latest !== null && fits(latest)) shift = 0;
    else if (latest !== null && !fits(latest + shift)) shift = Math.round(before - latest);
    for (const failure of failures) {
      const time = (failure.time ?? NaN) + shift;
      failure.time = Math.round(time >= after - LONGEST_BATCH_MS && time <= before + SLACK_MS ? time : before);
    }
  };
}
