import { buildAll } from '../../scripts/bundles.ts';

// Tests start the built program, which must never be older than its source.
export default async function setup() {
  await buildAll();
}
