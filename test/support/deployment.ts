import { appendFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { createNode, KUBELET_LOG, type NodeOptions } from './node.ts';
import { type Flags, startAgent, startAggregator } from './processes.ts';
import { tempDir } from './temp.ts';

/** A real aggregator that is killed when the test ends. */
export async function aggregatorForTest(flags: Flags = {}) {
  const dataDir = String(flags.dataDir ?? tempDir());
  const aggregator = await startAggregator({ ...flags, dataDir });
  onTestFinished(async () => void (await aggregator.stop('SIGKILL')));
  /** The sum of a metric's samples. */
  async function metric(name: string) {
    const text = await (await fetch(`${aggregator.url}/metrics`)).text();
    if (!text.includes(`# TYPE ${name} `)) throw new Error(`there is no metric ${name}`);
    const samples = [...text.matchAll(new RegExp(`^${name}(?:\\{.*\\})? (\\S+)$`, 'gm'))];
    return samples.reduce((sum, [, value]) => sum + Number(value), 0);
  }
  return { ...aggregator, dataDir, metric };
}

/** A simulated node on which real agents can be started, one after another. All is removed when the test ends. */
export async function nodeForTest(nodeName: string, options?: NodeOptions) {
  const node = await createNode(options);
  const stateDir = tempDir();
  onTestFinished(node.close);
  return {
    ...node,
    stateDir,
    logFile: node.path(KUBELET_LOG),
    log: (text: string) => appendFileSync(node.path(KUBELET_LOG), text),
    startAgent(aggregator: string, flags: Flags = {}, env: NodeJS.ProcessEnv = {}) {
      const place = { nodeName, hostRoot: node.root, stateDir, kubeletLog: KUBELET_LOG };
      const agent = startAgent({ aggregator, ...place, ...flags }, env);
      onTestFinished(async () => void (await agent.stop('SIGKILL')));
      return agent;
    },
  };
}
