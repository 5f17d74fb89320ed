import { detectEncoding } from '../../core/decode.ts';

export type Content = { kind: 'text' | 'gzip' | 'tar' } | { kind: 'binary'; advice: string };

const SIGNATURES: Array<[signature: string, advice: string]> = [
  ['LPKSHHRH', 'a binary journal; pipe `journalctl --file FILE` in instead'],
  ['PK\x03\x04', 'a binary zip archive; unpack it first'],
  ['\x28\xb5\x2f\xfd', 'a binary zstd file; pipe `zstdcat FILE` in instead'],
  ['\xfd7zXZ\0', 'a binary xz file; pipe `xzcat FILE` in instead'],
  ['BZh91AY', 'a binary bzip2 file; pipe `bzcat FILE` in instead'],
];

const SAMPLE_BYTES = 8192;
const TEXT_CONTROLS = new Set([7, 8, 9, 10, 11, 12, 13, 27]);

/** A log that was truncated in place or cut off by a crash has long runs of zeros, so a run counts once. */
function looksBinary(head: Buffer): boolean {
  const start = head.findIndex((byte) => byte !== 0);
  if (start === -1) return head.length > 0;
  const sample = head.subarray(start, start + SAMPLE_BYTES);
  let controls = 0;
  let counted = 0;
  for (const [index, byte] of sample.entries()) {
    if (byte === 0 && sample[index - 1] === 0) continue;
    counted += 1;
    if (byte < 32 && !TEXT_CONTROLS.has(byte)) controls += 1;
  }
  return controls > counted / 50;
}

/** By content alone: names are often wrong, and standard input has none. */
export function sniff(head: Buffer): Content {
  const start = head.toString('latin1', 0, 262);
  if (start.startsWith('\x1f\x8b')) return { kind: 'gzip' };
  if (start.startsWith('ustar', 257) && start.includes('\0')) return { kind: 'tar' };
  const advice = SIGNATURES.find(([signature]) => start.startsWith(signature))?.[1];
  if (advice !== undefined) return { kind: 'binary', advice };
  if (detectEncoding(head) === 'utf-8' && looksBinary(head))
    return { kind: 'binary', advice: 'a binary file, not text' };
  return { kind: 'text' };
}
