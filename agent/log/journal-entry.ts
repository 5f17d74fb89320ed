import { parseJsonObject } from '../../core/formats/fields.ts';
import { FAILURE_HINT } from '../../core/formats/kubelet-log.ts';
import { NEWLINE } from './lines.ts';
import type { LineFormat } from './scanner.ts';

/** A value that is not printable UTF-8 comes as an array of bytes, and a repeated field as an array of values. */
function textOf(value: unknown): string | null {
  if (!Array.isArray(value)) return typeof value === 'string' ? value : null;
  return typeof value[0] === 'number' ? Buffer.from(value as number[]).toString() : textOf(value[0]);
}

/** One line of `journalctl -o json`. */
export const JOURNAL_FORMAT: LineFormat = {
  hint: new RegExp(`${FAILURE_HINT.source}|"MESSAGE" ?: ?\\[`),
  open(line) {
    const entry = parseJsonObject(line);
    const text = textOf(entry?.MESSAGE);
    const time = Math.floor(Number(entry?.__REALTIME_TIMESTAMP) / 1000);
    return text === null ? null : { text, time: time > 0 ? time : null };
  },
};

/** The cursor of the entry whose line ends at `end`. A message cannot forge one, since its quotes are escaped. */
export function cursorBefore(lines: Buffer, end: number): string | null {
  const start = end < 2 ? 0 : lines.lastIndexOf(NEWLINE, end - 2) + 1;
  return /"__CURSOR" ?: ?"([\w=;]{1,512})"/.exec(lines.toString('latin1', start, end))?.[1] ?? null;
}

/** An entry keeps its boot, times and hash when journald moves it to disk, but gets a new sequence number. */
export function isSameEntry(a: string | null, b: string | null): boolean {
  const lasting = (cursor: string): string => cursor.replace(/^s=\w+;i=\w+;/, '');
  return a !== null && b !== null && lasting(a) === lasting(b);
}
