import { defineProject } from 'vitest/config';

export default defineProject({
  test: { name: 'cluster', include: ['**/*.test.ts'], fileParallelism: false },
});
