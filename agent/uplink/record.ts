import { crc32 } from 'node:zlib';
import * as v from 'valibot';
import type { Failure } from '../../core/model/failure.ts';
import { Count } from '../../core/model/fields.ts';
import { NEWLINE } from '../log/lines.ts';
import { PositionSchema } from '../log/position.ts';

const CHECKSUM_LENGTH = 8;
const TAB = 9;

const HeaderSchema = v.object({
  first: Count,
  last: Count,
  position: PositionSchema,
  clock: v.object({ boot: v.string(), epoch: v.number() }),
});
export type Header = v.InferOutput<typeof HeaderSchema>;

export interface SpoolRecord extends Header {
  /** The failures as JSON without the array's brackets, ready for a frame. */
  items: Buffer;
  /** The offset of the next record. */
  end: number;
}

const checksum = (bytes: Buffer): string => crc32(bytes).toString(16).padStart(CHECKSUM_LENGTH, '0');

/** One line: checksum, header, tab, failures. Their numbers and the log position are thus saved together or not at all. */
export function encodeRecord(header: Header, failures: Failure[]): Buffer {
  const blank = ' '.repeat(CHECKSUM_LENGTH);
  const line = Buffer.from(`${blank}${JSON.stringify(header)}\t${JSON.stringify(failures).slice(1, -1)}\n`);
  line.write(checksum(line.subarray(CHECKSUM_LENGTH)), 'latin1');
  return line;
}

/** Skips what is torn or damaged. */
export function* decodeRecords(bytes: Buffer): Generator<SpoolRecord> {
  for (let start = 0, end; (end = bytes.indexOf(NEWLINE, start) + 1) > 0; start = end) {
    const body = bytes.subarray(start + CHECKSUM_LENGTH, end);
    if (body.length === 0 || bytes.toString('latin1', start, start + CHECKSUM_LENGTH) !== checksum(body)) continue;
    const tab = body.indexOf(TAB);
    const header = v.safeParse(HeaderSchema, JSON.parse(body.toString('utf8', 0, tab)));
    if (header.success) yield { ...header.output, items: body.subarray(tab + 1, -1), end };
  }
}
