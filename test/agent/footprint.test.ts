import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

// V8 keeps a script's source, and one wide character doubles its size. esbuild escapes them in strings only.
it("keeps the agent's bundle in ASCII", () => {
  const bundle = readFileSync(new URL('../../dist/agent.cjs', import.meta.url), 'utf8');
  expect(bundle.match(/.{0,40}[\u0080-\uffff]/)?.[0]).toBeUndefined();
});
