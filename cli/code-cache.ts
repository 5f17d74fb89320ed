import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Script } from 'node:vm';

/** A bundle ends with a stamp of its content and its cache starts with it, since V8 checks only the source's length. */
export const STAMP_LENGTH = 32;

export const cacheFileOf = (bundle: string): string => `${bundle}.cache`;

export function compileBundle(source: string, filename: string, cachedData?: Buffer): Script {
  const wrapped = `(function (exports, require, module, __filename, __dirname) {${source}\n})`;
  return new Script(wrapped, { filename, cachedData });
}

export function cachedCodeFor(bundle: string, source: string): Buffer | undefined {
  try {
    const cache = readFileSync(cacheFileOf(bundle));
    return source.endsWith(cache.toString('latin1', 0, STAMP_LENGTH)) ? cache.subarray(STAMP_LENGTH) : undefined;
  } catch {
    return undefined;
  }
}

/** `require`, with the bytecode that the build saved. V8 ignores that of another version, and compiles as usual. */
export function requireCached(bundle: string): unknown {
  const source = readFileSync(bundle, 'utf8');
  const script = compileBundle(source, bundle, cachedCodeFor(bundle, source));
  const run = script.runInThisContext() as (...scope: unknown[]) => void;
  const module = { exports: {} };
  run(module.exports, createRequire(bundle), module, bundle, dirname(bundle));
  return module.exports;
}
