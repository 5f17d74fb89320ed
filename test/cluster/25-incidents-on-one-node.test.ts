import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { api } from './harness/api.ts';
import { ask, incidentById, openIncidents, podNames, soon } from './harness/ask.ts';
import { cniwatch, controlPlane, kubectl, USER_ENV } from './harness/control-plane.ts';
import { deployBeforeDevicePlugin, deployFailedDevicePlugin, REPAIR } from './harness/early-admission.ts';
import { conditionBecomes, ownCondition, removeConditions } from './harness/node-condition.ts';
import { CNI_CONFIG, n1, n2, n3, type ClusterNode } from './harness/node.ts';
import { onTimeline, startWebhook, texts } from './harness/notifications.ts';
import { container, workloads } from './harness/pods.ts';
import { expose } from './harness/relay.ts';
import { aggregatorPod, install, NAMESPACE } from './harness/release.ts';
import { createVolume } from './harness/storage.ts';
import { startDevicePlugin, VF_RESOURCE } from './stand-ins/devices.ts';
import { useCalico } from './stand-ins/networks.ts';

// The second half goes on from the first, across an upgrade that replaces the aggregator.

const began = new Date().toISOString();
const nodeCondition = { mode: 'on' };
let webhook, stall, values;
let calico, drained, advised, repaired;

beforeAll(async () => {
  webhook = await startWebhook();
  stall = await expose(createServer((socket) => socket.on('error', () => {}).resume()));
  const { storageClass: name } = await createVolume();
  const spec = { storageClassName: name, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await api.create('/api/v1/namespaces', { metadata: { name: NAMESPACE } }).catch((error) => {
    if (error.status !== 409) throw error;
  });
  await api.create(`/api/v1/namespaces/${NAMESPACE}/persistentvolumeclaims`, { metadata: { name }, spec });
  values = { ...webhook.values, persistence: { enabled: true, existingClaim: name } };
  await install({ ...values, actions: { nodeCondition } });
});

afterAll(() => Promise.all([webhook.close(), stall.close(), removeConditions()]));

const onlyIncident = (node: ClusterNode, wanted: object) =>
  soon(async () => {
    const incidents = await openIncidents(node);
    expect(incidents).toMatchObject([{ nodes: [node.name], ...wanted }]);
    return incidents[0];
  });

const diagnoses = async (pods, name: string) =>
  (await pods.events(name)).filter(({ reason }) => reason === 'Diagnosed');

async function admitEarly(node: ClusterNode) {
  const pods = await deployBeforeDevicePlugin(node);
  const incident = await onlyIncident(node, {
    cause: 'sriov-device-unassigned',
    confidence: 'confirmed',
    plugin: 'sriov',
    network: 'fronthaul',
    podCount: 1,
  });
  expect(texts(incident.evidence)).toContain('admitted before the device plugin registered');
  const [{ name }] = incident.pods;

  const isUntouched = async () =>
    expect((await pods.list()).map(({ metadata }) => [metadata.name, metadata.deletionTimestamp])).toEqual([
      [name, undefined],
    ]);
  const isReplacedOnce = async () => {
    await pods.waitUntilGone(name);
    const [successor] = await pods.list();
    await pods.waitUntilRunning(successor.metadata.name);
    expect(await pods.exec(successor.metadata.name, 'echo $VFS')).toMatch(/^0000:3b:/);
    await webhook.told(incident.id, 'opened', 'resolved');
    const events = await api.list(`/api/v1/namespaces/${pods.namespace}/events?fieldSelector=reason=SuccessfulCreate`);
    expect(events.map(({ count }) => count)).toEqual([1, 1]);
  };
  return { id: incident.id, pods, name, isUntouched, isReplacedOnce };
}

describe.concurrent('with repair off', () => {
  test('a stalled TLS handshake is one confirmed incident, a node condition and an Event', async () => {
    const pods = await workloads('calico');
    await useCalico(n1, { server: `https://${stall.address}` });
    await pods.create('stalled', { node: n1 });

    const { id, evidence } = await onlyIncident(n1, {
      cause: 'apiserver-unreachable',
      scope: 'node',
      severity: 'critical',
      confidence: 'confirmed',
      plugin: 'calico',
      pods: [{ namespace: pods.namespace, name: 'stalled' }],
      error: expect.stringContaining('TLS handshake timeout'),
      comparison: expect.stringContaining('only on this node, which Kubernetes calls Ready'),
    });
    calico = { id, pods };
    expect(texts(evidence.filter(({ source }) => source === 'node'))).toContain(
      `${stall.address}: it accepts the connection, but the TLS handshake times out`,
    );

    await webhook.told(id, 'opened');
    await conditionBecomes(n1, { status: 'True', reason: 'ApiserverUnreachable' });
    expect(await n1.readyStatus()).toBe('True');
    await pods.waitForEvent('stalled', 'Diagnosed');
    expect(await kubectl(['describe', 'pod', '-n', pods.namespace, 'stalled'])).toMatch(
      new RegExp(`Warning +Diagnosed .* cniwatch +apiserver-unreachable: .*cniwatch incidents ${id}`),
    );
  });

  test('a config removed during a drain is one incident that names the pod and the drain', async () => {
    const pods = await workloads('drain');
    // The pod takes as long to stop as the test wants, so the config goes while the drain is under way.
    const gate = `/run/${pods.namespace}`;
    const main = container('main', {
      command: ['/bin/busybox', 'sh', '-c', 'until [ -e /gate/open ]; do /bin/busybox sleep 0.3; done'],
      volumeMounts: [{ name: 'gate', mountPath: '/gate' }],
    });
    const volumes = [{ name: 'gate', hostPath: { path: gate, type: 'DirectoryOrCreate' } }];
    await pods.run('database', { node: n2, spec: { containers: [main], volumes, terminationGracePeriodSeconds: 120 } });
    const drain = kubectl(['drain', n2.name, '--ignore-daemonsets', '--force']);
    await pods.waitForEvent('database', 'Killing');
    await n2.remove(CNI_CONFIG);
    await n2.write(`${gate}/open`, '');

    const { id } = await onlyIncident(n2, {
      cause: 'cni-config-missing',
      confidence: 'confirmed',
      operations: expect.arrayContaining(['teardown']),
      summary: expect.stringContaining('1 pod is stuck Terminating on n2, which blocks the drain of n2'),
    });
    drained = { id, pods };
    const { members, evidence, timeline } = await incidentById(id);
    expect(members).toMatchObject([{ name: 'database', state: 'terminating' }]);
    expect(texts(evidence)).toContain(`its drain waits for ${pods.namespace}/database`);
    expect(texts(timeline)).toMatch(/n2 was cordoned[^]*10-pods.conflist was removed/);
    await webhook.told(id, 'opened');

    await n2.writeCniConfig();
    expect(await drain).toContain('node/n2 drained');
    await webhook.told(id, 'opened', 'resolved');
    await kubectl(['uncordon', n2.name]);
    await n2.waitUntilReady();
  });

  test('a pod admitted before its device plugin gets advice, and the advice works', async () => {
    advised = await admitEarly(n3);
    const { id, isUntouched, isReplacedOnce } = advised;
    await Promise.all([webhook.told(id, 'opened'), startDevicePlugin(n3)]);

    // Kubelet tries again with the plugin there, and fails again.
    const { attempts } = await incidentById(id);
    await soon(async () => expect((await incidentById(id)).attempts).toBeGreaterThan(attempts));
    await isUntouched();
    const { remedy, timeline } = await incidentById(id);
    expect(texts(timeline)).not.toMatch(/repair|delete/i);
    expect(await ownCondition(n3)).toBeUndefined();

    const { command } = remedy.find((step) => /^kubectl .*delete pod/.test(step.command ?? ''));
    await controlPlane.exec(['sh', '-c', command], { env: USER_ENV });
    await isReplacedOnce();
  });
});

describe('with repair on', () => {
  beforeAll(async () => {
    const before = await aggregatorPod();
    await install({ ...values, actions: { nodeCondition, repair: REPAIR } });
    expect((await aggregatorPod()).metadata.uid).not.toBe(before.metadata.uid);
  });

  test.concurrent('the new aggregator repeats nothing, and clears the node condition', async () => {
    const { id, pods } = calico;
    await onlyIncident(n1, { id, confidence: 'confirmed', stuckPods: 1 });
    expect(await ownCondition(n1)).toMatchObject({ status: 'True' });

    await useCalico(n1);
    await pods.waitUntilRunning('stalled');
    await webhook.told(id, 'opened', 'resolved');
    await conditionBecomes(n1, { status: 'False' });
    await onTimeline(id, 'PodSandboxUnavailable=False');
    expect((await incidentById(id)).timeline.filter(({ kind }) => kind === 'notification')).toHaveLength(2);
    expect(await diagnoses(pods, 'stalled')).toMatchObject([{ count: 1 }]);
  });

  test.concurrent('the pod without a VF is recreated once, after the plugin is back, and runs', async () => {
    const plugins = await deployFailedDevicePlugin(n2);
    repaired = await admitEarly(n2);
    const { id, pods, name, isUntouched, isReplacedOnce } = repaired;
    await onTimeline(id, `to restart the failed device plugin, as n2 does not advertise ${VF_RESOURCE}`);
    await api.delete(`/apis/apps/v1/namespaces/${plugins.namespace}/deployments/failed-plugin`);
    await isUntouched();

    await startDevicePlugin(n2);
    await isReplacedOnce();
    expect(texts((await incidentById(id)).timeline).match(/^Deleted [^,]+/gm)).toEqual([
      expect.stringContaining(`Deleted ${plugins.namespace}/failed-plugin-`),
      `Deleted ${pods.namespace}/${name}`,
    ]);
  });
});

describe('afterwards', () => {
  test('each incident has notified once and resolved once, and nothing else has', async () => {
    const causes = ['apiserver-unreachable', 'cni-config-missing', ...Array(2).fill('sriov-device-unassigned')];
    expect(webhook.all()).toEqual(causes.flatMap((cause) => [`${cause} opened`, `${cause} resolved`]).sort());
    expect(await cniwatch(['incidents'])).toMatchObject({ status: 0 });
  });

  test('history is found by time, node, namespace and cause', async () => {
    const found = async (since: string, ...filters: string[]) => {
      const { incidents } = await ask('incidents', '--all', '--since', since, ...filters);
      return incidents.map(({ id }) => id).sort();
    };
    const ids = (...incidents) => incidents.map(({ id }) => id).sort();

    expect(await found(began)).toEqual(ids(calico, drained, advised, repaired));
    expect(await found('1h', '--node', 'n2')).toEqual(ids(drained, repaired));
    expect(await found('1h', '--namespace', calico.pods.namespace)).toEqual(ids(calico));
    expect(await found('1h', '--cause', 'sriov-device-unassigned')).toEqual(ids(advised, repaired));
    expect(await found('1h', '--cause', 'sriov-device-unassigned', '--node', 'n3')).toEqual(ids(advised));
    expect(await found((await incidentById(repaired.id)).openedAt, '--node', 'n2')).toEqual(ids(repaired));
  });

  test('`pod` answers for a pod that went before the restart, and whose events are gone', async () => {
    const { id, pods } = drained;
    await api.delete(`/api/v1/namespaces/${pods.namespace}/events`);
    const answer = await ask('pod', 'database', '-n', pods.namespace);
    expect(answer).toMatchObject({
      verdict: 'gone',
      node: 'n2',
      incidents: [{ id, cause: 'cni-config-missing', state: 'resolved' }],
    });
    expect(podNames(answer.incidents[0])).toEqual(['database']);
  });
});
