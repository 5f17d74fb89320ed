import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { api } from './harness/api.ts';
import { soon } from './harness/ask.ts';
import { controlPlane } from './harness/control-plane.ts';
import { REPOSITORY } from './harness/layout.ts';
import { n1, n2, n3 } from './harness/node.ts';
import { workloads } from './harness/pods.ts';
import { expose, reach } from './harness/relay.ts';
import { attempt } from './harness/run.ts';
import { startPostgres } from './harness/storage.ts';
import { startDevicePlugin, VF_RESOURCE } from './stand-ins/devices.ts';
import * as networks from './stand-ins/networks.ts';
import { addNic } from './stand-ins/sysfs.ts';

// The other files rest on these faults being real. Only Kubernetes is asked here, never cniwatch.

const sandboxError = async (pods, name: string) => (await pods.waitForEvent(name, 'FailedCreatePodSandBox')).message;

describe.concurrent('the stand-in', () => {
  test('for Calico fails on a stalled handshake, and passes with the real API server', async () => {
    const pods = await workloads('calico');
    const stall = await expose(createTcpServer((socket) => socket.on('error', () => {}).resume()));
    await networks.useCalico(n1, { server: `https://${stall.address}` });
    await pods.create('stalled', { node: n1 });
    expect(await sandboxError(pods, 'stalled')).toMatch(/ClusterInformation: Get .*TLS handshake timeout/);
    await networks.useCalico(n1);
    await pods.run('fine', { node: n1 });
    await stall.close();
  });

  test('for OVN-Kubernetes passes only an annotated pod', async () => {
    const pods = await workloads('ovn');
    await networks.useOvn(n2);
    await pods.create('stalled', { node: n2 });
    await pods.run('fine', { node: n2, annotations: { [networks.OVN_ANNOTATION]: '{}' } });
    expect(await sandboxError(pods, 'stalled')).toContain('timed out waiting for annotations');
  });

  test("for Multus hands sriov-cni the kubelet's device, or none", async () => {
    const pods = await workloads('sriov');
    const { vfs } = addNic(n3, { vfs: 1 });
    await Promise.all([
      startDevicePlugin(n3),
      networks.useMultus(n3),
      networks.createAttachment(pods.namespace, 'fast'),
    ]);
    const annotations = { [networks.NETWORKS_ANNOTATION]: 'fast' };
    await pods.create('without', { node: n3, annotations });
    await pods.run('with', { node: n3, annotations, limits: { [VF_RESOURCE]: 1 } });
    expect(await n3.read(`/var/lib/cni/sriov/pci/${vfs[0]}`)).toContain('/netns/');
    expect(await sandboxError(pods, 'without')).toContain('VF pci addr is required');
  });
});

describe.concurrent('the harness', () => {
  test("keeps kubelet's log flowing when journald restarts", async () => {
    const pods = await workloads('journal');
    await n2.restart('journald');
    await pods.create('after-restart', { node: n2 });
    await soon(() => n2.exec(['journalctl', '--identifier=kubelet', `--grep=${pods.namespace}/after-restart`]));
  });

  test("connects nodes to a test's server and to PostgreSQL, and a test to the cluster", async () => {
    const server = await expose(createServer((_, response) => response.end('hello')));
    const fetchIt = `fetch('http://${server.address}').then((r) => r.text()).then(console.log)`;
    expect(await n3.exec([process.execPath, '-e', fetchIt])).toBe('hello\n');
    const back = await reach(controlPlane, Number(server.address.split(':')[1]));
    expect(await (await fetch(`http://127.0.0.1:${back.port}`)).text()).toBe('hello');
    const postgres = await startPostgres();
    expect(await n3.exec(['psql', postgres.url, '-Atc', 'select 6 * 7'])).toBe('42\n');
    await Promise.all([server.close(), back.close(), postgres.stop()]);
  });

  test('refuses a second cluster', async () => {
    const second = await attempt([
      join(REPOSITORY, 'node_modules/.bin/tsx'),
      join(REPOSITORY, 'test/cluster/main.ts'),
      'up',
    ]);
    expect(second).toMatchObject({ status: 2, stderr: expect.stringContaining('Another run is using') });
  });
});

test('a node that reboots with a wipe has a new boot id, and starts its pods afresh', async () => {
  const pods = await workloads('reboot');
  const bootId = async () => (await api.get('/api/v1/nodes/n1')).status.nodeInfo.bootID;
  const before = await bootId();
  const { containerID } = (await pods.run('survivor', { node: n1 })).status.containerStatuses[0];
  const containers = () => n1.exec(['ctr', '-n', 'k8s.io', 'containers', 'list', '--quiet']);
  expect(await containers()).toContain(containerID.split('//')[1]);
  await n1.reboot({ wipe: true });
  expect(await containers()).not.toContain(containerID.split('//')[1]);
  await soon(async () => expect(await bootId()).not.toBe(before));
  await soon(async () =>
    expect((await pods.get('survivor')).status.containerStatuses[0]).toMatchObject({ restartCount: 1, ready: true }),
  );
});
