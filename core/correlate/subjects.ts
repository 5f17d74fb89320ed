import type { Diagnosis } from '../model/diagnosis.ts';
import type { Sandbox } from '../model/facts.ts';
import type { Failure, PodRef } from '../model/failure.ts';
import { end, newEpisode } from './episodes.ts';
import { dataOf } from './nodes.ts';
import { findPod, indexByName, newPod, podFor } from './pods.ts';
import type { Episode, NodeTrack, PodTrack, State } from './state.ts';
import { isSilence, type Sighting, strandKey } from './strands.ts';
import { clearedFindingBehind, differ, judge, presentFindingBehind } from './verdict.ts';

const MAX_PODLESS_CAUSES = 50;
const NO_POD: PodRef = { namespace: null, name: null, uid: null };

const isNodeLog = (source: Failure['source'] | undefined): boolean =>
  source === 'kubelet-log' || source === 'runtime-log';

export function namedPod(failure: Failure, diagnosis: Diagnosis): PodRef | null {
  const [given, parsed] = [failure.pod ?? NO_POD, diagnosis.pod ?? NO_POD];
  if (differ(given.name, parsed.name)) return given;
  const [name, uid] = [given.name ?? parsed.name, given.uid ?? parsed.uid];
  if (name !== null || uid !== null) return { namespace: given.namespace ?? parsed.namespace, name, uid };
  return null;
}

export const sandboxWithId = (node: NodeTrack, wanted: string | null): Sandbox | null =>
  dataOf(node.facts.sandboxes)?.find(({ id }) => id === wanted) ?? null;

/**
 * Kubelet's garbage collector stops each dead sandbox once more, long after its pod has gone, and names no pod.
 * That holds nothing up. A force-deleted pod's failures also come in lines that name it.
 */
export function isGarbage(state: State, sandbox: Sandbox | null, { operation }: Sighting): boolean {
  if (!sandbox || sandbox.ready || operation !== 'teardown') return false;
  if (state.mode !== 'live' || !state.listed.has('pods')) return false;
  const pod = findPod(state, sandbox);
  return !pod || (pod.goneAt !== null && pod.episode?.endedAt !== null);
}

/** Makes the name, which most log lines give without a uid, mean the pod on this node. */
function preferLocal(state: State, { namespace, name }: PodTrack, node: NodeTrack): void {
  const local = [...node.stuck].find(({ pod }) => pod?.name === name && pod.namespace === namespace)?.pod;
  indexByName(state, local ?? newPod(state, { namespace, name, uid: null }));
}

/** The pod that a failure is about, if it names one. */
export function podOf(state: State, ref: PodRef | null, failure: Failure, node: NodeTrack): PodTrack | null {
  const known = ref && findPod(state, ref);
  // A pod never moves, so two nodes that log one name mean two pods, as when a StatefulSet's is replaced.
  const bothLogged = isNodeLog(failure.source) && isNodeLog(known?.episode?.lead.source);
  if (known && ref.uid === null && !known.api && bothLogged && differ(known.node, failure.node))
    preferLocal(state, known, node);
  return podFor(state, ref);
}

const isLater = ({ last }: Sighting, { lead }: Episode): boolean => (last.time ?? Infinity) > (lead.last.time ?? 0);

/** One text may have another fault behind it this time, which must not rename the one that is over. */
function meansAnotherFault(state: State, episode: Episode, sighting: Sighting): boolean {
  const { node, pod, verdict, endedAt } = episode;
  const mayBeOver = endedAt !== null || (verdict?.explained !== undefined && !presentFindingBehind(episode));
  if (!mayBeOver || !isLater(sighting, episode)) return false;
  return judge(state, newEpisode(state, node, pod, sighting)).family !== verdict?.family;
}

/** Whether a failure starts a new story, rather than going on with or changing the present one. */
function startsAfresh(state: State, episode: Episode, sighting: Sighting): boolean {
  if (strandKey(sighting.diagnosis) === episode.lead.key) return meansAnotherFault(state, episode, sighting);
  if (episode.endedAt !== null) return isLater(sighting, episode);
  if (sighting.diagnosis.symptom || isSilence(episode.lead) || presentFindingBehind(episode)) return false;
  return (sighting.last.time ?? 0) > (clearedFindingBehind(episode)?.clearedAt ?? Infinity);
}

function succeed(state: State, before: Episode, episode: Episode): void {
  episode.series = before.series;
  if (before.endedAt !== null) return;
  if (before.lead.key !== episode.lead.key)
    episode.strands.unshift({ ...before.lead, attemptsInLogs: 0, attemptsInEvents: 0 });
  end(state, before, 'now fails for another reason');
}

export function podEpisode(state: State, node: NodeTrack, pod: PodTrack, sighting: Sighting): Episode {
  const known = pod.episode;
  if (known && !startsAfresh(state, known, sighting)) return known;
  const episode = newEpisode(state, node, pod, sighting);
  pod.episode = episode;
  if (known) succeed(state, known, episode);
  return episode;
}

export function podlessEpisode(state: State, node: NodeTrack, sighting: Sighting): Episode | null {
  const key = strandKey(sighting.diagnosis);
  const known = node.podless.get(key);
  if (known && !startsAfresh(state, known, sighting)) return known;
  if (!known && sighting.diagnosis.cause === 'unknown' && node.podless.size >= MAX_PODLESS_CAUSES) return null;
  const episode = newEpisode(state, node, null, sighting);
  node.podless.set(key, episode);
  if (known) succeed(state, known, episode);
  return episode;
}
