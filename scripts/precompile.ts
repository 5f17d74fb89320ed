import { createHash } from 'node:crypto';
import { setFlagsFromString } from 'node:v8';
import { cachedCodeFor, compileBundle, STAMP_LENGTH } from '../cli/code-cache.ts';

export function stamped(source: string): string {
  const stamp = createHash('sha256').update(source).update(process.versions.v8).digest('hex');
  return `${source}// ${stamp.slice(0, STAMP_LENGTH)}`;
}

/** The cache for a stamped bundle, or null if it has one already. */
export function precompile(bundle: string, source: string): Buffer | null {
  if (cachedCodeFor(bundle, source)) return null;
  // Otherwise only the top level is compiled, and each function still waits for its first call.
  setFlagsFromString('--no-lazy');
  const script = compileBundle(source, bundle);
  setFlagsFromString('--lazy');
  return Buffer.concat([Buffer.from(source.slice(-STAMP_LENGTH)), script.createCachedData()]);
}
