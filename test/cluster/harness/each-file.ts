import { afterEach, beforeAll } from 'vitest';
import { saveDiagnostics } from './diagnostics.ts';
import { heal } from './heal.ts';

// Before and not after, so that a file starts well whatever came earlier, and a kept cluster can be looked at.
beforeAll(heal);

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') console.error(await saveDiagnostics(task.name));
});
