import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A directory that is removed when the current test ends. */
export function tempDir(parent = tmpdir()) {
  const path = mkdtempSync(join(parent, 'cw-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}
