export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

const SAMPLE_BYTES = 1024;

/** By the byte order mark; without one, mostly-ASCII UTF-16 shows as a zero in every other byte. */
export function detectEncoding(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  const pairs = Math.floor(Math.min(bytes.length, SAMPLE_BYTES) / 2);
  let little = 0;
  let big = 0;
  for (let at = 0; at < pairs * 2; at += 2) {
    if (bytes[at] !== 0 && bytes[at + 1] === 0) little += 1;
    if (bytes[at] === 0 && bytes[at + 1] !== 0) big += 1;
  }
  if (little > pairs * 0.6 && big < pairs * 0.1) return 'utf-16le';
  if (big > pairs * 0.6 && little < pairs * 0.1) return 'utf-16be';
  return 'utf-8';
}

export function normaliseNewlines(text: string): string {
  return text.includes('\r') ? text.replace(/\r\r\n|\r\n?/g, '\n') : text;
}

/** A whole file as an editor would show it: no byte order mark, and lines that end in LF. */
export function decodeText(bytes: Uint8Array): string {
  return normaliseNewlines(new TextDecoder(detectEncoding(bytes)).decode(bytes));
}
