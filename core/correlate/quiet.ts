import type { NodeState } from '../model/cluster.ts';
import { AGENT_SILENT } from './nodes.ts';
import type { LiveIncident, NodeTrack, State } from './state.ts';
import { MINUTE, SECOND } from './time.ts';

/** A new node is not ready until its CNI has been pulled and installed. */
const JOINING_MS = 5 * MINUTE;
const REGISTRATION_MS = 5 * SECOND;
/** Once it is Ready, the pods that waited for it start only at kubelet's next try. */
const FIRST_PODS_MS = MINUTE;
/** A drained machine is switched off some minutes before its Node is deleted. */
const LEAVING_MS = 5 * MINUTE;

export function trackJoining(state: State, node: NodeTrack, { ready, createdAt, readySince }: NodeState): void {
  if (ready === false && createdAt !== null && readySince !== null && readySince - createdAt <= REGISTRATION_MS) {
    if (node.joiningUntil !== createdAt + JOINING_MS) state.clusterVersion++;
    node.joiningUntil = createdAt + JOINING_MS;
  } else if (ready && node.joiningUntil !== null) {
    node.joiningUntil = Math.min(node.joiningUntil, state.now + FIRST_PODS_MS);
  }
}

/** While all its failing nodes are joining or leaving the cluster, nobody needs to be told. */
export function quietUntil({ cause, openedAt }: LiveIncident, failing: NodeTrack[]): number | null {
  let until = Infinity;
  for (const { api, joiningUntil } of failing) {
    const isLeaving = cause === AGENT_SILENT && api?.cordoned;
    until = Math.min(until, isLeaving ? openedAt + LEAVING_MS : (joiningUntil ?? 0));
  }
  return until > openedAt && until < Infinity ? until : null;
}
