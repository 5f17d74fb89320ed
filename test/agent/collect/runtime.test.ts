import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { inspect, test } from '../../support/node-checks.ts';
import { leaveStaleSocket } from '../../support/node-sockets.ts';

describe.concurrent('the runtime', () => {
  test('gives its conditions and sandboxes; a deprecation warning is no outage', async ({ makeNode }) => {
    const node = await makeNode();
    const { lease, ...sandbox } = node.addPod({ namespace: 'shop', name: 'web-0' });
    const { facts, findings } = await inspect(node);
    expect(findings).toEqual([]);
    expect(facts.runtime).toMatchObject({
      data: { name: 'containerd', runtimeReady: { status: true }, loadError: null },
    });
    expect(facts.sandboxes).toEqual({ status: 'ok', data: [sandbox] });
  });

  test('that was never there is unknown, and the other checks go on', async ({ makeNode }) => {
    const { facts, findings } = await inspect(await makeNode({ runtime: 'none' }));
    expect(findings).toEqual([]);
    expect(facts).toMatchObject({
      runtime: { status: 'failed', reason: expect.stringContaining('/run/containerd/containerd.sock') },
      cni: { status: 'ok' },
      host: { status: 'ok' },
    });
  });

  test.for([
    ['stopped', 'kill'],
    ['hung', 'freeze'],
  ])('is %s after a %s', async ([variant, action], { makeNode }) => {
    const node = await makeNode();
    await node.cri[action]();
    const { facts, findings } = await inspect(node);
    expect(findings).toMatchObject([
      { cause: 'runtime-unavailable', details: { variant, runtime: 'containerd', socket: node.criSocket } },
    ]);
    expect(facts.cni.status).toBe('ok');
  });

  test('is found behind the stale socket of an earlier one', async ({ makeNode }) => {
    const node = await makeNode();
    await leaveStaleSocket(node.path('/run/crio/crio.sock'));
    expect(await inspect(node)).toMatchObject({ findings: [], facts: { runtime: { data: { name: 'containerd' } } } });
  });

  test('a socket that serves something else says nothing about it', async ({ makeNode }) => {
    const { facts, findings } = await inspect(await makeNode(), {
      criSocket: '/var/lib/kubelet/pod-resources/kubelet.sock',
    });
    expect(findings).toEqual([]);
    expect(facts.runtime).toMatchObject({ status: 'failed', reason: expect.stringContaining('does not serve') });
  });

  test('is reached under a host root too long for a socket path', async ({ makeNode }) => {
    const outer = await makeNode({ runtime: 'none' });
    const node = await makeNode({ root: join(outer.root, 'a long name '.repeat(12)), runtime: 'cri-o' });
    expect(await inspect(node)).toMatchObject({
      findings: [],
      unknown: [],
      facts: { cni: { data: { pathsFrom: 'runtime' } } },
    });
  });
});
