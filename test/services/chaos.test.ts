import { copyFileSync, renameSync, truncateSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { aggregatorForTest, nodeForTest } from '../support/deployment.ts';
import { failureLine, quietLine } from '../support/kubelet-lines.ts';
import { startRelay } from '../support/relay.ts';
import { eventually } from '../support/wait.ts';

const FAILURES = 10_000;
const ROUNDS = 100;
const AGENTS = 3;
const FAULTS = ['agent', 'agent', 'agent', 'agent, then rotate', 'link', 'link', 'link', 'aggregator'];

it(
  'loses none of 10,000 failures and counts none twice, through 100 kills and cuts',
  { timeout: 1_200_000 },
  async () => {
    let aggregator = await aggregatorForTest();
    const { port } = aggregator;

    // Correlation would hide a repeat by its sandbox id, so the wire is checked too: one failure, one number.
    const numbers = new Map<string, Set<string>>();
    const streams = new Set<string>();
    const relay = await startRelay(aggregator.wsUrl, (text, node) => {
      const { type, stream, first, failures } = JSON.parse(text);
      if (type === 'hello') streams.add(stream);
      failures?.forEach(({ pod }: { pod: { name: string } }, index: number) =>
        numbers.set(pod.name, (numbers.get(pod.name) ?? new Set<string>()).add(`${node} ${first + index}`)),
      );
    });
    onTestFinished(relay.close);

    const nodes = await Promise.all(Array.from({ length: AGENTS }, (_, index) => nodeForTest(`n${index}`)));
    const start = (index: number) => nodes[index].startAgent(relay.url, { reconnectDelay: '10ms' });
    const agents = nodes.map((_, index) => start(index));
    const connected = (index: number) => eventually(() => expect(agents[index].log()).toContain('"connected"'));
    await Promise.all(agents.map((_, index) => connected(index)));

    let written = 0;
    const write = (count: number) => {
      for (const end = written + count; written < end; written++) {
        nodes[written % AGENTS].log(quietLine(written) + failureLine(written, { error: 'no IP addresses available' }));
      }
    };
    const step = fc.tuple(fc.constantFrom(...FAULTS), fc.nat(AGENTS - 1), fc.nat(400), fc.boolean());
    const plan = fc.sample(step, { numRuns: ROUNDS, seed: Number(process.env.FC_SEED ?? 1), unbiased: true });
    for (const [round, [fault, index, delay, copies]] of plan.entries()) {
      // Mostly a working agent is hit, and sometimes one that is still starting.
      if (round % 4 > 0) await connected(index);
      write(FAILURES / ROUNDS / 2);
      await pause(delay);
      write(FAILURES / ROUNDS / 2);
      if (fault === 'link') relay.cut();
      else if (fault === 'aggregator') {
        await aggregator.stop('SIGKILL');
        aggregator = await aggregatorForTest({ port, dataDir: aggregator.dataDir });
      } else {
        await agents[index].stop('SIGKILL');
        const { logFile } = nodes[index];
        if (fault !== 'agent') (copies ? copyFileSync : renameSync)(logFile, `${logFile}-${1000 + round}`);
        if (fault !== 'agent' && copies) truncateSync(logFile);
        agents[index] = start(index);
      }
    }

    const total = async (field: string) =>
      (await aggregator.api('incidents?all=true')).incidents.reduce(
        (sum: number, incident: Record<string, number>) => sum + incident[field],
        0,
      );
    await eventually(() => expect(numbers.size).toBe(FAILURES), { timeoutMs: 90_000 });
    await eventually(async () => expect(await total('podCount')).toBe(FAILURES), { timeoutMs: 90_000 });
    expect(await total('attempts')).toBe(FAILURES);
    expect([...numbers].filter(([, given]) => given.size > 1)).toEqual([]);
    expect(new Set([...numbers.values()].flatMap((given) => [...given])).size).toBe(FAILURES);
    expect(streams.size).toBe(AGENTS);
    expect((await aggregator.api('status')).agents.dropped).toBe(0);
  },
);
