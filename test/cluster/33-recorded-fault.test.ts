import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { api } from './harness/api.ts';
import { ask, podNames, soon } from './harness/ask.ts';
import { cniwatch, controlPlane, kubectl, USER_ENV } from './harness/control-plane.ts';
import { expectFault } from './harness/faults.ts';
import { CNIWATCH_IMAGE, REPOSITORY } from './harness/layout.ts';
import { CNI_BIN, n1, n2 as node } from './harness/node.ts';
import { createKubeconfig } from './harness/pki.ts';
import { workloads } from './harness/pods.ts';
import { install } from './harness/release.ts';

const CAUSE = 'cni-binary-missing';
const STUCK = ['first', 'second'];

const directory = mkdtempSync(join(tmpdir(), 'cniwatch-recorded-'));
const logStart = {};
let namespace: string;
let cursor: string;

const get = (...args: string[]) => kubectl([...args, '-n', namespace]);
const log = (service: string) => node.log(service).slice(logStart[service]);
const journal = (...flags: string[]) => node.exec(['journalctl', '--all', `--after-cursor=${cursor}`, ...flags]);

beforeAll(async () => {
  await install();
  const pods = await workloads('recorded');
  namespace = pods.namespace;
  for (const service of ['kubelet', 'containerd']) logStart[service] = node.log(service).length;
  cursor = JSON.parse(await node.exec(['journalctl', '--lines=1', '--output=json'])).__CURSOR;

  await Promise.all([pods.run('neighbour', { node }), pods.run('elsewhere', { node: n1 })]);
  await node.remove(`${CNI_BIN}/bridge`);
  await Promise.all(STUCK.map((name) => pods.create(name, { node })));
  await Promise.all(STUCK.map((name) => pods.waitForEvent(name, 'FailedCreatePodSandBox')));
  await expectFault(node, { cause: CAUSE, names: 'bridge', pods: STUCK });
});

afterAll(() => rmSync(directory, { recursive: true }));

function expectTheFault(incidents, nodes = [node.name]) {
  expect(incidents).toMatchObject([{ cause: CAUSE, plugin: 'bridge', state: 'open', nodes, podCount: STUCK.length }]);
  expect(podNames(incidents[0])).toEqual(STUCK);
  expect(incidents[0].pods.filter((pod) => ![namespace, null].includes(pod.namespace))).toEqual([]);
}

async function explain(name: string, contents: (string | Buffer)[]) {
  const folder = join(directory, name.replace(/\W+/g, '-'));
  mkdirSync(folder);
  const files = contents.map((content, index) => {
    writeFileSync(join(folder, String(index)), content);
    return join(folder, String(index));
  });
  return (await ask('explain', ...files)).incidents;
}

describe('`explain` gives the same cause, node and pods from', () => {
  const events = (...flags: string[]) => get('get', 'events', ...flags);
  const podList = (format: string) => get('get', 'pods', '-o', format);
  const formats = {
    'describe pods': () => [get('describe', 'pods')],
    'events, wide': () => [events('-o', 'wide')],
    'events as JSON': () => [events('-o', 'json')],
    'events as YAML': () => [events('-o', 'yaml')],
    'events.k8s.io, wide': () => [get('get', 'events.events.k8s.io', '-o', 'wide')],
    'events.k8s.io as JSON': () => [get('get', 'events.events.k8s.io', '-o', 'json')],
    'events.k8s.io as YAML': () => [get('get', 'events.events.k8s.io', '-o', 'yaml')],
    'a pod table with an event table': () => [podList('wide'), events()],
    'pods as JSON with an event table': () => [events(), podList('json')],
    'pods and events as YAML': () => [get('get', 'pods,events', '-o', 'yaml')],
    "kubelet's journal": () => [journal('--identifier=kubelet')],
    "kubelet's journal as JSON": () => [journal('--identifier=kubelet', '--output=json')],
    "containerd's journal": () => [journal('--identifier=containerd')],
    'the whole journal in gzip': () => [journal('--output=short-iso').then((text) => gzipSync(text))],
  };
  test.for(Object.entries(formats))('%s', async ([name, record]) => {
    expectTheFault(await explain(name, await Promise.all(record())));
  });

  const namingNoNode = {
    'an event table': () => events(),
    'kubectl events': () => get('events'),
    "kubelet's log file": () => log('kubelet'),
    "containerd's log file": () => log('containerd'),
  };
  test.for(Object.entries(namingNoNode))('%s, but for the node, which it does not name', async ([name, record]) => {
    expectTheFault(await explain(name, [await record()]), []);
  });

  test('a directory that holds all of these', async () => {
    expectTheFault((await ask('explain', directory)).incidents);
  });
});

describe('`scan` gives them too', () => {
  test('for the cluster', async () => expectTheFault((await ask('scan', '-A')).incidents));

  test("with one namespace's rights, and says what it could not read", async () => {
    const user = ['--kubeconfig', await createKubeconfig('tenant')];
    await kubectl([...user, 'config', 'set-context', '--current', '--namespace', namespace]);
    await get('create', 'role', 'tenant', '--verb=list', '--resource=pods,events');
    await get('create', 'rolebinding', 'tenant', '--role=tenant', '--user=tenant');
    await soon(() => kubectl([...user, 'auth', 'can-i', 'list', 'events']));

    const { status, stdout, stderr } = await cniwatch(['scan', ...user, '-o', 'json']);
    expect(status).toBe(1);
    expectTheFault(JSON.parse(stdout).incidents);
    expect(stderr).toContain(`only namespace ${namespace} was scanned`);
    expect(stderr).toMatch(/nodes.*node readiness is unknown/);
  });
});

describe('`explain` reads back, as confirmed, a bundle', () => {
  test.for([
    ['of the cluster', []],
    ['of the node', ['--node', node.name]],
  ])('%s', async ([name, flags]) => {
    const file = join(directory, `${name}.tar.gz`);
    expect(await cniwatch(['bundle', ...flags, '-f', file])).toMatchObject({ status: 0 });
    // Kubernetes may still hold the events of earlier tests, which come after this incident.
    const [leading] = (await ask('explain', file)).incidents;
    expectTheFault([leading]);
    expect(leading.confidence).toBe('confirmed');
  });
});

describe('`node --local` finds the fault', () => {
  test('through `kubectl debug node`, with the command of the manual', async () => {
    const manual = readFileSync(join(REPOSITORY, 'docs/node-checks.md'), 'utf8');
    const [documented] = /^kubectl debug node.*$/m.exec(manual);
    const command = documented.replace('worker-3', node.name).replace('IMAGE', CNIWATCH_IMAGE);
    try {
      // `script` gives it the terminal that -it asks for.
      const { stdout } = await controlPlane.attempt(['script', '-qc', command, '/dev/null'], { env: USER_ENV });
      expect(stdout).toContain(`bridge is not in ${CNI_BIN}`);
      expect(stdout).toMatch(/ok +Runtime/);
      expect(stdout).not.toMatch(/unknown/i);
    } finally {
      await api.delete(`/api/v1/namespaces/default/pods?fieldSelector=spec.nodeName=${node.name}`);
    }
  });

  test('as the one file, piped to Node.js on the node', async () => {
    const input = readFileSync(join(REPOSITORY, 'dist/cniwatch-node.cjs'));
    const { status, stdout } = await node.attempt([process.execPath, '-', '-o', 'json'], { input });
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      name: node.name,
      readiness: 'broken',
      unknown: [],
      findings: [{ cause: CAUSE, subject: 'bridge' }],
    });
  });
});
