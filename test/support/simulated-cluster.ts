import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { klogHeader } from './kubelet-lines.ts';
import { createNode, KUBELET_LOG, type SimulatedNode } from './node.ts';
import { type Flags, startAgent, startAggregator } from './processes.ts';
import { eventually } from './wait.ts';

/** Writes what kubelet logs when containerd fails to set up a pod's network. */
export function logSandboxFailure(node: SimulatedNode, pod: string, error: string) {
  const id = randomBytes(32).toString('hex');
  const err = JSON.stringify(`rpc error: code = Unknown desc = failed to setup network for sandbox "${id}": ${error}`);
  const lines = [
    `"RunPodSandbox from runtime service failed" err=${err}`,
    `"Failed to create sandbox for pod" err=${err} pod="${pod}"`,
    `"CreatePodSandbox for pod failed" err=${err} pod="${pod}"`,
  ];
  appendFileSync(node.path(KUBELET_LOG), lines.map((line) => `${klogHeader()} ${line}\n`).join(''));
}

/** Writes what kubelet logs for a pod while the runtime has no CNI config loaded. */
export function logNetworkNotReady(node: SimulatedNode, pod: string) {
  const err =
    'network is not ready: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady ' +
    'message:Network plugin returns error: cni plugin not initialized';
  appendFileSync(node.path(KUBELET_LOG), `${klogHeader()} "Error syncing pod, skipping" err="${err}" pod="${pod}"\n`);
}

interface Options {
  /** Flags for the aggregator; `tokenFile` goes to the agents too. */
  flags?: Flags;
  /** Fills a node before its agent starts. */
  furnish?: (node: SimulatedNode, name: string) => void;
}

/** The real aggregator and one real agent process for each simulated node. */
export async function startSimulatedCluster(names: string[], { flags = {}, furnish }: Options = {}) {
  const home = mkdtempSync(join(tmpdir(), 'cniwatch-'));
  const start = (port?: number) =>
    startAggregator({ dataDir: join(home, 'data'), ...flags, ...(port ? { port } : {}) });
  const agents = {};
  const cluster = {
    aggregator: undefined as Awaited<ReturnType<typeof start>>,
    nodes: {} as Record<string, SimulatedNode>,
    agents,
    async restartAggregator() {
      await cluster.aggregator.stop();
      cluster.aggregator = await start(cluster.aggregator.port);
    },
    allReady: (token?: string) =>
      eventually(
        async () => {
          const { nodes } = await cluster.aggregator.api('nodes', token);
          const ready = nodes.filter(({ readiness }) => readiness === 'ready');
          if (ready.length < names.length) throw new Error(`not all nodes are ready: ${JSON.stringify(nodes)}`);
        },
        { timeoutMs: 60_000 },
      ),
    async close() {
      await Promise.all([...Object.values(agents), cluster.aggregator].map((daemon) => daemon?.stop()));
      await Promise.all(Object.values(cluster.nodes).map((node) => node.close()));
      rmSync(home, { recursive: true, force: true });
    },
  };
  try {
    cluster.aggregator = await start();
    for (const [at, name] of names.entries()) {
      const node = (cluster.nodes[name] = await createNode({ subnet: `10.244.${at + 1}` }));
      furnish?.(node, name);
      const where = { hostRoot: node.root, stateDir: join(home, name), kubeletLog: KUBELET_LOG };
      agents[name] = startAgent({
        aggregator: cluster.aggregator.wsUrl,
        nodeName: name,
        tokenFile: flags.tokenFile,
        ...where,
      });
    }
  } catch (error) {
    await cluster.close();
    throw error;
  }
  return cluster;
}

export type SimulatedCluster = Awaited<ReturnType<typeof startSimulatedCluster>>;
