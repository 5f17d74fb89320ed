import { isAscii } from 'node:buffer';
import { detectEncoding, normaliseNewlines } from '../../core/decode.ts';
import type { Bytes } from './bytes.ts';

function createDecoder(head: Buffer): (chunk: Buffer) => string {
  const encoding = detectEncoding(head);
  let decoder: TextDecoder | undefined;
  let midCharacter = false;
  return (chunk) => {
    // Logs are nearly all ASCII, which needs no decoding.
    if (encoding === 'utf-8' && !midCharacter && isAscii(chunk)) return chunk.toString('latin1');
    midCharacter = (chunk.at(-1) ?? 0) > 0x7f;
    decoder ??= new TextDecoder(encoding);
    return decoder.decode(chunk, { stream: true });
  };
}

/** The text as an editor would show it, with lines that end in LF. The first chunk tells the encoding. */
export async function* textOf(bytes: Bytes): AsyncGenerator<string> {
  let decode: ((chunk: Buffer) => string) | undefined;
  let afterReturn = false;
  for await (const chunk of bytes) {
    decode ??= createDecoder(chunk);
    const text = decode(chunk);
    const rest = afterReturn && text.startsWith('\n') ? text.slice(1) : text;
    afterReturn = text.endsWith('\r');
    yield normaliseNewlines(rest);
  }
}
