// How long one commit of 50,000 pods keeps the event loop, and so the API, from running.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createStore } from '../../aggregator/store/open.ts';
import { buildAll } from '../../scripts/bundles.ts';
import { CNIWATCH } from '../support/cli.ts';
import { changes, incidentRecord, memberRecord } from '../support/records.ts';

const PODS = 50_000;

await buildAll();
const dataDir = mkdtempSync(join(tmpdir(), 'cw-bench-'));
const store = await createStore({ dataDir, dist: dirname(CNIWATCH) });
await store.takeOver();
const members = Array.from({ length: PODS }, (_, pod) => memberRecord('a', `pod-${pod}`, { error: 'x'.repeat(700) }));

const started = performance.now();
let [lastTurn, longestPause] = [started, 0];
const timer = setInterval(() => {
  longestPause = Math.max(longestPause, performance.now() - lastTurn);
  lastTurn = performance.now();
}, 1);
await store.commit(changes([incidentRecord('a')], members), []);
const total = performance.now() - started;
clearInterval(timer);
await store.close();
rmSync(dataDir, { recursive: true });

const share = ((100 * longestPause) / total).toFixed(1);
console.log(`commit of ${PODS} pods: ${total.toFixed(0)} ms; longest pause ${longestPause.toFixed(0)} ms (${share}%)`);
