import { createHash } from 'node:crypto';
import type { Hub } from '../../aggregator/hub.ts';
import type { Failure } from '../../core/model/failure.ts';
import type { Finding } from '../../core/model/finding.ts';

export const finding = (since: number, fields: Partial<Finding> = {}): Finding => ({
  ...{ cause: 'cni-binary-missing', subject: 'bridge', severity: 'critical', plugin: 'bridge', network: 'pods', since },
  summary: 'The plugin binary bridge is in no bin directory.',
  evidence: ['/opt/cni/bin has no bridge'],
  details: { binary: 'bridge', directory: '/opt/cni/bin' },
  ...fields,
});

function report(hub: Hub, node: string, findings: Finding[]) {
  hub.apply({ kind: 'agent', node, state: 'connected', reason: null });
  hub.apply({ kind: 'report', node, facts: {}, findings, clockOffset: 0 });
}

export const breakNode = (hub: Hub, node: string, fields: Partial<Finding> = {}) =>
  report(hub, node, [finding(hub.now(), fields)]);

export const mendNode = (hub: Hub, node: string) => report(hub, node, []);

export function sandboxFailure(node: string, namespace: string, name: string, time: number): Failure {
  const sandboxId = createHash('sha256').update(`${namespace}/${name}/${time}`).digest('hex');
  const error = 'plugin type="bridge" failed (add): failed to find plugin "bridge" in path [/opt/cni/bin]';
  return {
    ...{ source: 'kubelet-log', time, node, sandboxId, operation: 'setup' },
    pod: { namespace, name, uid: `uid-${namespace}-${name}` },
    message: `rpc error: code = Unknown desc = failed to setup network for sandbox "${sandboxId}": ${error}`,
  };
}

export const failPod = (hub: Hub, node: string, namespace: string, name: string) =>
  hub.apply({ kind: 'failure', failure: sandboxFailure(node, namespace, name, hub.now()) });

export const deletePod = (hub: Hub, namespace: string, name: string) =>
  hub.apply({ kind: 'pod-deleted', pod: { namespace, name, uid: `uid-${namespace}-${name}` } });

/** A running pod is Pending again for a moment, until kubelet puts it right. */
export function regressPod(hub: Hub, node: string, name: string) {
  const pod = { uid: `uid-${name}`, namespace: 'shop', name, node, scheduledAt: hub.now() - 3_600_000 };
  const waiting = { reason: 'ContainerCreating', message: '' };
  hub.apply({ kind: 'pod', pod: { ...pod, phase: 'Running', sandbox: 'ready' } });
  hub.apply({ kind: 'pod', pod: { ...pod, phase: 'Pending', sandbox: 'ready', waiting } });
  hub.apply({ kind: 'pod', pod: { ...pod, phase: 'Running', sandbox: 'ready' } });
}
