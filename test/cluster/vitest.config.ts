import { defineProject } from 'vitest/config';

const MINUTE = 60_000;

export default defineProject({
  test: {
    name: 'cluster',
    include: ['**/*.test.ts'],
    fileParallelism: false,
    testTimeout: 5 * MINUTE,
    hookTimeout: 5 * MINUTE,
    globalSetup: ['harness/global-setup.ts'],
    setupFiles: ['harness/each-file.ts'],
  },
});
