import type { Failure } from '../model/failure.ts';
import { openEnvelope } from './envelope.ts';
import { FAILURE_PHRASES, kubeletFailure } from './kubelet-messages.ts';
import { createEntryReader, type LogEntry } from './log-entry.ts';

/** Only a line that matches, or one that continues it, can give a failure. Search a whole chunk with it before splitting. */
export const FAILURE_HINT = new RegExp(FAILURE_PHRASES.join('|').replaceAll(']', '\\]'));

export interface KubeletLogReader {
  /**
   * Takes one line of a log file, or one journal MESSAGE. A `time` outranks the line's own,
   * which is read as UTC when it names no zone. The failures are not redacted.
   */
  push(line: string, time: number | null, now: number): Failure[];
  /** Ends a multi-line value whose last line never came. */
  flush(): Failure[];
  /** Inside a multi-line value: push the next line whatever it holds. */
  readonly pending: boolean;
}

const failuresOf = (entries: LogEntry[]): Failure[] => entries.flatMap((entry) => kubeletFailure(entry) ?? []);

export function createKubeletLogReader(): KubeletLogReader {
  const entries = createEntryReader();
  return {
    push(line, time, now) {
      const clock = { now, offset: 0 };
      const envelope = openEnvelope(line.endsWith('\r') ? line.slice(0, -1) : line, clock);
      return failuresOf(entries.push({ ...envelope, time: time ?? envelope.time }, clock));
    },
    flush: () => failuresOf(entries.flush()),
    get pending() {
      return entries.pending;
    },
  };
}
