import { readFileSync } from 'node:fs';
import { decodeText } from '../../../core/decode.ts';
import { errorText } from '../../../core/text.ts';
import { LastingError } from './route.ts';

/** A file is read again at each connection, to follow rotation; a pipe, such as `<(kubectl …)`, is then empty. */
const lastRead = new Map<string, string>();

function read(flag: string, file: string): string {
  try {
    const text = decodeText(readFileSync(file)).trim() || (lastRead.get(file) ?? '');
    lastRead.set(file, text);
    return text;
  } catch (error) {
    throw new LastingError(`cannot read ${flag} ${file}: ${errorText(error).replace(/^\w+: |, \w+( '.*')?$/g, '')}`);
  }
}

export function readToken(file: string): string {
  const token = read('--token-file', file);
  if (!/^[!-~]+$/.test(token)) throw new LastingError(`--token-file ${file} must hold one token, on one line`);
  return token;
}

export function readCa(file: string): string {
  const ca = read('--ca-file', file);
  if (!ca.includes('-----BEGIN CERTIFICATE-----')) throw new LastingError(`--ca-file ${file} holds no PEM certificate`);
  return ca;
}
