import { expect, onTestFinished, test } from 'vitest';
import { connectFakeAgent } from '../support/fake-agent.ts';
import { startFakeApiServer } from '../support/fake-api-server.ts';
import { eventObject, nodeObject, podObject, sandboxError } from '../support/kube-objects.ts';
import { logged } from '../support/kubelet-log.ts';
import { startAggregator } from '../support/processes.ts';
import { startReceiver } from '../support/receiver.ts';
import { tempDir } from '../support/temp.ts';
import { eventually } from '../support/wait.ts';

const NODES = Array.from({ length: 13 }, (_, at) => `worker-${String(at).padStart(2, '0')}`);
const STALLED = {
  ...{ cause: 'network-controller-stalled', plugin: 'ovn-k8s-cni-overlay', nodes: NODES.slice(0, 11), pods: 1266 },
  error: 'failed to get pod annotation: timed out waiting for annotations: context deadline exceeded',
};
const NO_BINARY = {
  ...{ cause: 'cni-binary-missing', plugin: 'macvlan', nodes: NODES.slice(9), pods: 40 },
  error: 'failed to find plugin "macvlan" in path [/opt/cni/bin]',
};
const ATTEMPTS = 2;

/** The built aggregator, with its own watch on a stand-in API server and 13 stand-in agents on WebSockets. */
async function startCluster() {
  const [api, receiver] = await Promise.all([startFakeApiServer(), startReceiver()]);
  onTestFinished(() => api.close());
  api.put(...NODES.map((name) => nodeObject(name)), ...NODES.map((node) => podObject({ name: `fine-${node}`, node })));
  const flags = {
    kubeconfig: api.kubeconfig,
    dataDir: tempDir(),
    webhookUrl: receiver.url,
    hold: '3s',
    heartbeat: '5m',
  };
  const aggregator = await startAggregator(flags);
  onTestFinished(() => aggregator.stop('SIGKILL'));
  await eventually(async () => expect((await aggregator.api('status')).kubernetes.state).toBe('current'));
  const agents = await Promise.all(NODES.map((node) => connectFakeAgent(aggregator.wsUrl, node)));

  /** Kubelet logs every attempt in four lines, and its events tell of only some. */
  function fail({ cause, plugin, error, nodes, pods: count }) {
    const pods = Array.from({ length: count }, (_, at) =>
      podObject({ name: `${cause}-${at}`, node: nodes[at % nodes.length], state: 'creating', since: Date.now() }),
    );
    const lines = (pod, at) =>
      Array.from({ length: ATTEMPTS }, (_, attempt) => {
        const sandbox = `${count}a${at}b${attempt}`.padEnd(64, 'f');
        return logged({ ...pod.metadata, sandbox, plugin, error }, Date.now() - (ATTEMPTS - 1 - attempt) * 12_000);
      }).flat();
    const frames = nodes.map((node) => pods.flatMap((pod, at) => (pod.spec.nodeName === node ? lines(pod, at) : [])));
    api.put(...pods);
    nodes.forEach((node, at) => agents[NODES.indexOf(node)].fail(frames[at]));
    api.put(...pods.filter((_, at) => at % 3 === 0).map((pod) => eventObject(pod, sandboxError(plugin, error))));
    return pods;
  }
  return {
    fail,
    recover: (pods) => api.put(...pods.map(({ metadata, spec }) => podObject({ ...metadata, node: spec.nodeName }))),
    incidents: async () => (await aggregator.api('incidents?all=true')).incidents,
    delivered: () => Promise.all(agents.map((agent) => agent.delivered())),
    told: () => receiver.bodies().map(({ event, incident }) => `${event} ${incident.cause}`),
  };
}

const exactly = ({ cause, nodes, pods }, state = 'open') => ({
  ...{ cause, nodes, state, scope: 'cluster', podCount: pods, attempts: ATTEMPTS * pods },
  ...(state === 'open' && { stuckPods: pods, comparison: `on ${nodes.length} of 13 nodes, all Ready` }),
});

test('1,266 pods failing on 11 of 13 nodes are one incident with exact counts, and one notification', async () => {
  const cluster = await startCluster();
  const pods = cluster.fail(STALLED);
  await cluster.delivered();
  expect(await cluster.incidents()).toMatchObject([exactly(STALLED)]);
  await eventually(() => expect(cluster.told()).toEqual([`opened ${STALLED.cause}`]));

  cluster.recover(pods);
  // Notifications keep their order, so with the resolution here no second one is still on its way.
  await eventually(() => expect(cluster.told()).toEqual([`opened ${STALLED.cause}`, `resolved ${STALLED.cause}`]));
  expect(await cluster.incidents()).toMatchObject([exactly(STALLED, 'resolved')]);
}, 120_000);

test('two faults at once, partly on the same nodes, are two incidents', async () => {
  const cluster = await startCluster();
  for (const fault of [STALLED, NO_BINARY]) cluster.fail(fault);
  await cluster.delivered();
  await eventually(() =>
    expect(cluster.told().sort()).toEqual([`opened ${NO_BINARY.cause}`, `opened ${STALLED.cause}`]),
  );
  expect(await cluster.incidents()).toMatchObject([exactly(STALLED), exactly(NO_BINARY)]);
}, 120_000);
