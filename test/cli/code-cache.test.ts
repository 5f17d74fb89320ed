import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cachedCodeFor, cacheFileOf, compileBundle, requireCached } from '../../cli/code-cache.ts';
import { precompile, stamped } from '../../scripts/precompile.ts';
import { tempDir } from '../support/temp.ts';

const answering = (answer: number) => stamped(`exports.answer = () => ${answer};\n`);

test('saved bytecode is used for its own source, and never for another of the same length', () => {
  const bundle = join(tempDir(), 'bundle.cjs');
  writeFileSync(bundle, answering(1));
  expect(requireCached(bundle).answer()).toBe(1);

  const cache = precompile(bundle, answering(1));
  writeFileSync(cacheFileOf(bundle), cache);
  expect(compileBundle(answering(1), bundle, cachedCodeFor(bundle, answering(1))).cachedDataRejected).toBe(false);

  writeFileSync(cacheFileOf(bundle), cache.subarray(0, 50));
  expect(requireCached(bundle).answer()).toBe(1);

  writeFileSync(cacheFileOf(bundle), cache);
  writeFileSync(bundle, answering(2));
  expect(requireCached(bundle).answer()).toBe(2);
});
