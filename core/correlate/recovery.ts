import type { PodState } from '../model/cluster.ts';
import type { Sandbox } from '../model/facts.ts';
import { dataOf } from './nodes.ts';
import type { Episode, NodeTrack, PodTrack, State } from './state.ts';
import { isAfter, MINUTE, SECOND } from './time.ts';
import { clearedFindingBehind, presentFindingBehind } from './verdict.ts';

const OVER = 0;
const STILL_STUCK = Infinity;

/** Kubelet retries a sandbox every 15 s at most, so this is three missed retries. */
const QUIET_MS = 45 * SECOND;
/** Kubelet repeats a not-ready line every 5 s. */
const NOT_READY_QUIET_MS = 20 * SECOND;
/** Twice the gap between throttled events. */
const EVENTS_QUIET_MS = 10 * MINUTE;
/** Where nothing can ever show a recovery, an episode must still end some day. */
const UNVERIFIABLE_MS = 60 * MINUTE;
const CLOCK_SLACK_MS = SECOND;
const LOG_DELAY_MS = 5 * SECOND;

export const IMAGE_WAITS = /^(ErrImage|ImagePull|ImageInspect|InvalidImageName)/;

function sandboxesOf(pod: PodTrack, node: NodeTrack): Sandbox[] | undefined {
  const uid = pod.api?.staticUid ?? pod.uid;
  return dataOf(node.facts.sandboxes)?.filter((sandbox) =>
    uid === null ? sandbox.name === pod.name && sandbox.namespace === pod.namespace : sandbox.uid === uid,
  );
}

export function hasSandbox(pod: PodTrack, node: NodeTrack): boolean {
  return pod.api?.sandbox === 'ready' || (sandboxesOf(pod, node)?.some(({ ready }) => ready) ?? false);
}

function startedSince({ lead, node, heardAt }: Episode, pod: PodTrack): boolean {
  if (pod.started && isAfter(pod.started, lead.last)) return true;
  const failedAt = (lead.last.time ?? heardAt) - CLOCK_SLACK_MS;
  return (
    sandboxesOf(pod, node)?.some(({ ready, createdAt }) => ready && createdAt + node.clockOffset >= failedAt) ?? false
  );
}

function endByApi({ lead, heardAt }: Episode, api: PodState): number {
  const finished = api.phase === 'Succeeded' || api.phase === 'Failed';
  if (api.terminating) {
    if (lead.diagnosis.cause === 'pod-gone') return OVER;
    // A finalizer can hold a pod long after its sandbox has gone.
    return finished && api.sandbox === 'missing' ? heardAt + EVENTS_QUIET_MS : STILL_STUCK;
  }
  if (finished) return lead.operation === 'teardown' ? heardAt + QUIET_MS : OVER;
  return api.sandbox === 'ready' ? heardAt + QUIET_MS : STILL_STUCK;
}

function endWithoutApi(state: State, episode: Episode, pod: PodTrack): number {
  const { lead, node, heardAt } = episode;
  // A starting agent reads back in the log, so a line that has just been heard may be old.
  const failedAt = Math.min(heardAt, lead.last.time ?? heardAt);
  if (state.listed.has('pods')) return lead.source === 'event' ? OVER : failedAt + QUIET_MS;
  const sandboxGone = lead.operation === 'teardown' && sandboxesOf(pod, node)?.length === 0;
  if (sandboxGone && clearedFindingBehind(episode) && !presentFindingBehind(episode)) return OVER;
  if (sandboxGone || lead.diagnosis.cause === 'pod-gone') return heardAt + QUIET_MS;
  if (lead.operation !== 'teardown' && hasSandbox(pod, node)) return heardAt + QUIET_MS;
  return state.kubernetes ? STILL_STUCK : heardAt + UNVERIFIABLE_MS;
}

/** Trouble that a sandbox does not end; null for any other. */
function endOfOtherTrouble({ lead }: Episode, api: PodState | null): number | null {
  if (!api) return null;
  if (lead.operation === 'phase') return api.phase === 'Pending' ? STILL_STUCK : OVER;
  if (lead.diagnosis.cause === 'image-pull-failure')
    return IMAGE_WAITS.test(api.waiting?.reason ?? '') ? STILL_STUCK : OVER;
  return api.rejected ? STILL_STUCK : null;
}

function endForPod(state: State, episode: Episode, pod: PodTrack): number {
  const { lead, heardAt } = episode;
  if (pod.goneAt !== null) {
    // A force-deleted pod's teardown goes on failing.
    const failsOn =
      state.mode === 'live' && lead.source !== 'event' && (lead.last.time ?? 0) > pod.goneAt + LOG_DELAY_MS;
    return failsOn ? heardAt + QUIET_MS : OVER;
  }
  const other = endOfOtherTrouble(episode, pod.api);
  if (other !== null) return other;
  const stopping = lead.operation === 'teardown' && pod.api?.terminating !== undefined;
  if (!stopping && startedSince(episode, pod)) return OVER;
  if (state.mode === 'past') return STILL_STUCK;
  return pod.api ? endByApi(episode, pod.api) : endWithoutApi(state, episode, pod);
}

function looksReady({ api, facts }: NodeTrack): boolean {
  const runtime = dataOf(facts.runtime);
  return api?.ready ?? (runtime?.runtimeReady?.status === true && runtime.networkReady?.status === true);
}

function endOfNotReady({ node, lead, heardAt }: Episode): number | null {
  const runtime = dataOf(node.facts.runtime);
  if (lead.diagnosis.cause.startsWith('cni-config-') && runtime?.networkReady?.status) return OVER;
  if (node.notReadyStrand === lead.key) return STILL_STUCK;
  if (lead.source === 'node-status' || (node.becameReady && isAfter(node.becameReady, lead.last))) return OVER;
  return looksReady(node) ? heardAt + NOT_READY_QUIET_MS : null;
}

function endForNode(state: State, episode: Episode): number {
  const { node, lead, heardAt } = episode;
  if (state.mode === 'past') {
    return lead.operation === 'not-ready' && node.becameReady && isAfter(node.becameReady, lead.last)
      ? OVER
      : STILL_STUCK;
  }
  if (node.agent === 'connected' && clearedFindingBehind(episode) && !presentFindingBehind(episode)) return OVER;
  const notReady = lead.operation === 'not-ready' ? endOfNotReady(episode) : null;
  if (notReady !== null) return notReady;
  if (node.lastSandbox && isAfter(node.lastSandbox, lead.last)) return OVER;
  const answersAgain = lead.diagnosis.cause === 'runtime-unavailable' && dataOf(node.facts.runtime) !== null;
  return heardAt + (answersAgain ? NOT_READY_QUIET_MS : UNVERIFIABLE_MS);
}

/** When the episode counts as over if nothing more is heard: in the past if it already is, never if only news can end it. */
export function endOf(state: State, episode: Episode): number {
  if (state.nodes.get(episode.node.name) !== episode.node) return OVER;
  return episode.pod ? endForPod(state, episode, episode.pod) : endForNode(state, episode);
}
