import { decodeText } from '../decode.ts';

/** The one token in a token file, however an editor saved it. */
export function parseTokenFile(bytes: Uint8Array): string {
  const token = decodeText(bytes).trim();
  if (token === '') throw new Error('it is empty');
  if (!/^[!-~]{1,8192}$/.test(token)) throw new Error('it must hold one token of printable ASCII, with no spaces');
  return token;
}
