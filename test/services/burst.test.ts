import { readFileSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { parseSize } from '../../cli/options.ts';
import { aggregatorForTest, nodeForTest } from '../support/deployment.ts';
import { klogHeader } from '../support/kubelet-lines.ts';
import { startRelay } from '../support/relay.ts';
import { eventually } from '../support/wait.ts';

const LINES = 1_000_000;
const BLOCK = 10_000;
const HEARTBEAT_MS = 2000;

const values = parse(readFileSync(new URL('../../charts/cniwatch/values.yaml', import.meta.url), 'utf8'));
const peakMemory = (pid: number) =>
  1024 * Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]);

function line(index: number) {
  const sandbox = index.toString(16).padStart(64, '0');
  const err = `failed to setup network for sandbox \\"${sandbox}\\": no IP addresses available`;
  return `${klogHeader()} "Failed to create sandbox for pod" err="${err}" pod="load/pod-${index % 200}"\n`;
}

it(
  'accounts for each of a million failures, in bounded memory and with steady heartbeats',
  { timeout: 1_200_000 },
  async () => {
    const [aggregator, node] = await Promise.all([
      aggregatorForTest({ heartbeat: `${HEARTBEAT_MS}ms` }),
      nodeForTest('n1'),
    ]);
    const beats: number[] = [];
    const relay = await startRelay(aggregator.wsUrl, (text) => {
      if (text.startsWith('{"type":"heartbeat"')) beats.push(performance.now());
    });
    onTestFinished(relay.close);
    const agent = node.startAgent(relay.url);
    await eventually(() => expect(beats).not.toEqual([]));

    for (let first = 0; first < LINES; first += BLOCK) {
      await appendFile(node.logFile, Array.from({ length: BLOCK }, (_, index) => line(first + index)).join(''));
    }
    const counts = await eventually(
      async () => {
        const delivered = await aggregator.metric('cniwatch_sandbox_failures_total');
        const { dropped } = (await aggregator.api('status')).agents;
        expect(delivered + dropped).toBe(LINES);
        return { delivered, dropped };
      },
      { timeoutMs: 900_000, everyMs: 1000 },
    );

    const longestGap = Math.max(...[...beats.slice(1), performance.now()].map((time, index) => time - beats[index]));
    console.info({ ...counts, longestGapMs: Math.round(longestGap), peakMiB: peakMemory(agent.pid) >> 20 });
    expect(longestGap).toBeLessThan(2 * HEARTBEAT_MS);
    expect(peakMemory(agent.pid)).toBeLessThan(parseSize(values.agent.resources.limits.memory));
  },
);
