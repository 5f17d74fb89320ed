import { createKubeletLogReader } from '../../core/formats/kubelet-log.ts';
import type { Failure } from '../../core/model/failure.ts';
import { MAX_TEXT_LENGTH } from '../../core/model/limits.ts';
import { redactText } from '../../core/redact.ts';
import type { Position } from './position.ts';

const BATCH = 200;
const UNFINISHED_VALUE_MS = 2000;

export interface LineFormat {
  /** Lines that do not match are not even split off. */
  hint: RegExp;
  open(line: string): { text: string; time: number | null } | null;
}

/** Finds failures in chunks of a log, and pairs them with a position from which reading can resume. */
export class Scanner {
  private readonly reader = createKubeletLogReader();
  private readonly hint: RegExp;
  private batch: Failure[] = [];
  /** The start of the multi-line value that is being read, and the end of all that was fed. */
  private open: { start: Position; end: Position; since: number } | null = null;

  constructor(
    private readonly format: LineFormat,
    private readonly take: (failures: Failure[], position: Position) => void,
  ) {
    this.hint = new RegExp(format.hint.source, 'g');
  }

  /** `positionAt` takes the offset of a line's start, or the end, in `lines`. */
  feed(lines: Buffer, positionAt: (offset: number) => Position): void {
    if (lines.length === 0) return;
    // Latin-1 is the fastest to decode, and keeps each index a byte offset.
    const text = lines.toString('latin1');
    const now = Date.now();
    for (let start = this.nextLine(text, 0); start < text.length;) {
      const newline = text.indexOf('\n', start);
      const end = newline === -1 ? text.length : newline + 1;
      const found = this.read(lines.toString('utf8', start, newline === -1 ? end : newline), now);
      if (!this.reader.pending) this.open = null;
      else if (!this.open || found) this.open = { start: positionAt(start), end: positionAt(end), since: now };
      if (this.batch.length >= BATCH) this.emit(this.open?.start ?? positionAt(end));
      start = this.nextLine(text, end);
    }
    const end = positionAt(text.length);
    if (this.open) this.open.end = end;
    this.emit(this.open?.start ?? end);
  }

  /** Call it when the log is quiet: ends a multi-line value whose last line is overdue. */
  idle(): void {
    if (this.open && Math.abs(Date.now() - this.open.since) > UNFINISHED_VALUE_MS) this.flush();
  }

  flush(): void {
    if (!this.open) return;
    const { end } = this.open;
    this.open = null;
    this.batch.push(...this.reader.flush());
    this.emit(end);
  }

  private nextLine(text: string, from: number): number {
    if (this.reader.pending) return from;
    this.hint.lastIndex = from;
    return this.hint.test(text) ? text.lastIndexOf('\n', this.hint.lastIndex - 1) + 1 : text.length;
  }

  private read(line: string, now: number): boolean {
    const entry = this.format.open(line);
    if (entry === null) return false;
    // The reader shortens a long message, and could cut a secret off from the key that gives it away.
    const text = entry.text.length > MAX_TEXT_LENGTH ? redactText(entry.text) : entry.text;
    const failures = this.reader.push(text, entry.time, now);
    this.batch.push(...failures);
    return failures.length > 0;
  }

  private emit(position: Position): void {
    const { batch } = this;
    this.batch = [];
    this.take(batch, position);
  }
}
