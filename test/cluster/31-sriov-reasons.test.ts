import { beforeAll, expect, test } from 'vitest';
import { ask, openIncidents, podNames, soon } from './harness/ask.ts';
import { cniwatch } from './harness/control-plane.ts';
import { n3 as node } from './harness/node.ts';
import { workloads } from './harness/pods.ts';
import { install } from './harness/release.ts';
import { startDevicePlugin, VF_RESOURCE } from './stand-ins/devices.ts';
import { createAttachment, NETWORKS_ANNOTATION, useMultus } from './stand-ins/networks.ts';
import { addNic } from './stand-ins/sysfs.ts';

const NO_CURE = /Recreating the pod (as it is )?does not help/;

/** Each of these pods fails with the same words: "VF pci addr is required". */
const REASONS = {
  early: { networks: 'fast', vfs: 1, proof: 'admitted before the device plugin', advice: /Recreating it helps/ },
  bare: { networks: 'bare', vfs: 1, proof: 'has no k8s.v1.cni.cncf.io/resourceName', advice: NO_CURE },
  misspelt: { networks: 'misspelt', vfs: 1, proof: 'k8s.v1.cni.cncf.io/resourcename, which should', advice: NO_CURE },
  unrequested: { networks: 'fast', vfs: 0, proof: `${VF_RESOURCE}, which the pod does not request`, advice: NO_CURE },
  'too-few': { networks: 'fast,fast', vfs: 1, proof: `need ${VF_RESOURCE}, but requests 1`, advice: NO_CURE },
};
const NAMES = Object.keys(REASONS);
const INCURABLE = NAMES.filter((name) => name !== 'early');

let pods: Awaited<ReturnType<typeof workloads>>;

const create = (name: string, { networks, vfs } = REASONS[name]) =>
  pods.create(name, {
    node,
    annotations: { [NETWORKS_ANNOTATION]: networks },
    limits: vfs > 0 ? { [VF_RESOURCE]: vfs } : undefined,
  });

const expectNoVf = async (name: string) =>
  expect((await pods.waitForEvent(name, 'FailedCreatePodSandBox')).message).toContain('VF pci addr is required');

beforeAll(async () => {
  await install();
  pods = await workloads('sriov');
  addNic(node, { vfs: 12 });
  await Promise.all([
    useMultus(node),
    createAttachment(pods.namespace, 'fast'),
    createAttachment(pods.namespace, 'bare', {}),
    createAttachment(pods.namespace, 'misspelt', { 'k8s.v1.cni.cncf.io/resourcename': VF_RESOURCE }),
  ]);
  await create('early');
  await expectNoVf('early');
  await startDevicePlugin(node);
  await Promise.all(INCURABLE.map((name) => create(name).then(() => expectNoVf(name))));
});

test('each reason for a missing VF is told apart, and says whether recreating the pod helps', async () => {
  await soon(async () => {
    const incidents = await openIncidents(node);
    expect(incidents.map(podNames).sort()).toEqual(NAMES.map((name) => [name]).sort());
    for (const incident of incidents) {
      const { proof, advice } = REASONS[incident.pods[0].name];
      expect(incident).toMatchObject({ cause: 'sriov-device-unassigned', plugin: 'sriov', confidence: 'confirmed' });
      expect(incident.evidence[0].text).toContain(proof);
      const onRecreating = incident.remedy.map(({ text }) => text).filter((text) => /recreat/i.test(text));
      expect(onRecreating).toEqual([expect.stringMatching(advice)]);
    }
  });
  expect(await cniwatch(['pod', 'early', '-n', pods.namespace])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(REASONS.early.advice),
  });
});

test('the advice holds: only the pod that was admitted early starts when it is made again', async () => {
  await Promise.all(NAMES.map((name) => pods.delete(name).then(() => create(`${name}-again`, REASONS[name]))));
  await pods.waitUntilRunning('early-again');
  await Promise.all(INCURABLE.map((name) => expectNoVf(`${name}-again`)));

  await soon(async () => expect((await ask('pod', 'early-again', '-n', pods.namespace)).verdict).toBe('fine'));
  await soon(async () => {
    const stuck = (await openIncidents(node)).map(podNames).sort();
    expect(stuck).toEqual(INCURABLE.map((name) => [`${name}-again`]).sort());
  });
});
