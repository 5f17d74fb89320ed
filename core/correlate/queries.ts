import type { CauseId, Operation } from '../model/cause.ts';
import type { NodeState, PodState } from '../model/cluster.ts';
import type { NodeFacts } from '../model/facts.ts';
import { advertises } from './sriov.ts';
import type { Episode, State } from './state.ts';

export interface StuckPod {
  pod: PodState;
  since: number;
  /** Set when only recreating the pod cures it, once its node advertises this resource. */
  recreate: { resource: string } | null;
}

function cureByRecreation({ verdict, lead }: Episode, pod: PodState): StuckPod['recreate'] {
  if (pod.terminating) return null;
  const { variant, resource } = verdict?.details ?? {};
  // Only the node's own list of allocations shows that the pod was admitted without its device.
  if (variant === 'admitted-early' && verdict?.proof?.source === 'node' && resource) return { resource };
  if (!pod.rejected || lead.diagnosis.cause !== 'device-pool-unavailable') return null;
  const requested = Object.keys(pod.resources ?? {});
  const named =
    requested.find((name) => pod.rejected?.message.includes(name)) ??
    (requested.length === 1 ? requested[0] : undefined);
  return named === undefined ? null : { resource: named };
}

/** An incident's stuck pods, as far as the API knows them. */
export function* stuckPods(state: State, incidentId: string): Generator<StuckPod> {
  for (const episode of state.incidentsById.get(incidentId)?.stuck ?? []) {
    const pod = episode.pod?.goneAt === null ? episode.pod.api : null;
    if (pod) yield { pod, since: episode.startedAt, recreate: cureByRecreation(episode, pod) };
  }
}

export function incidentNamespaces(state: State, id: string): string[] {
  const namespaces = new Set<string>();
  for (const { namespace } of state.incidentsById.get(id)?.pods.keys() ?? [])
    if (namespace !== null) namespaces.add(namespace);
  return [...namespaces];
}

export function kubernetesNode(state: State, name: string): NodeState | null {
  return state.nodes.get(name)?.api ?? null;
}

export function nodeFacts(state: State, name: string): NodeFacts | null {
  return state.nodes.get(name)?.facts ?? null;
}

export function isAdvertised(state: State, name: string, resource: string): boolean {
  const node = state.nodes.get(name);
  return node !== undefined && advertises(node, resource);
}

/** Failed attempts since the state was made. */
export function failureTotals(state: State): Array<{ cause: CauseId; operation: Operation; count: number }> {
  return [...state.failureTotals.values()].map((total) => ({ ...total }));
}
