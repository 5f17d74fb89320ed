import type { PodState } from '../model/cluster.ts';
import type { PodRef } from '../model/failure.ts';
import { podLabel } from '../text.ts';
import { newEpisode, recheck, recheckAll, review } from './episodes.ts';
import { applyFailure } from './failures.ts';
import { nodeNamed } from './nodes.ts';
import { applyRegression, regressionBetween } from './phases.ts';
import { placePod } from './placement.ts';
import { findPod, forgetIfIdle, indexByName, newPod, podFor, REMEMBER_GONE_MS } from './pods.ts';
import { hasSandbox, isFinished, isHeldByFinalizer } from './recovery.ts';
import type { PodTrack, State } from './state.ts';
import { NO_MESSAGE, observed } from './strands.ts';
import { isAfter, lookAgain, MINUTE, moment, SECOND, startMoment } from './time.ts';

const SILENCE_MS = 5 * MINUTE;
/** After a restart, the events that speak of a long-stuck pod come a little later than the pod. */
const EVENTS_FOLLOW_MS = 5 * SECOND;
/** Newer schedulers no longer name the taint. */
const WAITS_FOR_READY_NODE = /node\.kubernetes\.io\/(not-ready|unreachable)|untolerated taint\(s\)|had taints that/;

function countUnschedulable(state: State, before: PodState | null, after: PodState | null): void {
  const waits = (pod: PodState | null): number =>
    Number(pod?.unschedulable !== undefined && WAITS_FOR_READY_NODE.test(pod.unschedulable));
  const change = waits(after) - waits(before);
  state.podsAwaitingReadyNode += change;
  if (change !== 0) state.clusterVersion++;
}

export function reviewPod(state: State, pod: PodTrack): void {
  for (const episode of [pod.episode, pod.regression]) if (episode?.endedAt === null) recheck(state, episode);
}

/** Since when the API has shown the pod waiting for its sandbox to come or to go. */
function waitingSince({ api, waitingSince: since, goneAt }: PodTrack): number | null {
  if (!api || goneAt !== null) return null;
  if (!api.terminating) return since;
  if (isHeldByFinalizer(api)) return null;
  return api.phase === 'Running' || api.sandbox === 'ready' ? api.terminating.due : null;
}

/** A pod that has waited for minutes with no message is stuck all the same. */
export function checkSilence(state: State, pod: PodTrack): void {
  const since = waitingSince(pod);
  if (since === null || pod.episode?.endedAt === null) return;
  if (state.now < since + SILENCE_MS) return lookAgain(state, pod, since + SILENCE_MS);
  const node = nodeNamed(state, pod.node);
  const stopping = pod.api?.terminating !== undefined;
  if (node.removed || (!stopping && hasSandbox(pod, node))) return;
  const error = `${stopping ? 'still Terminating' : 'no sandbox'} after 5 minutes, and no message says why`;
  pod.episode = newEpisode(state, node, pod, {
    diagnosis: observed('unknown', NO_MESSAGE, error),
    source: 'pod-status',
    message: `${podLabel(pod)}: ${error}`,
    operation: stopping ? 'teardown' : 'setup',
    last: moment(state, state.now),
    first: since,
  });
  review(state, pod.episode);
}

export function markStarted(state: State, pod: PodTrack, time: number | null): void {
  const started = startMoment(state, time);
  if (!pod.started || isAfter(started, pod.started)) pod.started = started;
  if (time === null || time >= (pod.waitingSince ?? 0)) pod.waitingSince = null;
}

function awaitsSandbox({ phase, sandbox, node, uid, unschedulable }: PodState): boolean {
  // A pod table may leave the node out.
  return phase === 'Pending' && sandbox === 'missing' && (node !== null || uid === null) && !unschedulable;
}

function trackWaiting(state: State, pod: PodTrack, before: PodState | null, api: PodState): void {
  if (!awaitsSandbox(api)) pod.waitingSince = null;
  else if (!before || !awaitsSandbox(before) || before.scheduledAt === null)
    pod.waitingSince = before?.node && before.sandbox !== 'missing' ? state.now : api.scheduledAt;
}

function trackSandbox(state: State, pod: PodTrack, before: PodState | null, api: PodState): void {
  if (api.sandbox !== 'ready' || before?.sandbox === 'ready') return;
  markStarted(state, pod, state.mode === 'past' ? null : state.now);
  if (!before || api.node === null || isFinished(api) || state.mode !== 'live') return;
  const node = nodeNamed(state, api.node);
  node.lastSandbox = pod.started;
  for (const episode of [...node.podless.values()]) if (episode.endedAt === null) recheck(state, episode);
}

/** With no uid to go by, a name that comes back after Terminating is a new pod. */
function succeeds(api: PodState, known: PodTrack): boolean {
  return api.uid === null && known.api?.terminating !== undefined && !api.terminating && api.phase === 'Pending';
}

function trackFor(state: State, api: PodState): PodTrack {
  const mirrored = api.staticUid === undefined ? undefined : state.podsByUid.get(api.staticUid);
  const known = mirrored && !mirrored.api ? mirrored : findPod(state, api) && podFor(state, api);
  const pod = known && !succeeds(api, known) ? known : newPod(state, api);
  const namesake = state.podsByName.get(podLabel(pod));
  if (namesake !== pod) {
    if (namesake?.api) markGone(state, namesake);
    indexByName(state, pod);
  }
  for (const uid of [api.uid, api.staticUid]) if (uid) state.podsByUid.set(uid, pod);
  // The API's strings, so that memory holds one copy of each.
  pod.uid = api.uid ?? pod.uid;
  if (pod.name === api.name) pod.name = api.name;
  if (pod.namespace === api.namespace) pod.namespace = api.namespace;
  return pod;
}

/** The watch on pods may lag so far behind the node's log that the pod was taken to be gone. */
function reviveIfLate(state: State, { episode }: PodTrack, api: PodState): void {
  if (episode && state.mode === 'live' && awaitsSandbox(api)) recheck(state, episode);
}

function noteRejection(state: State, before: PodState | null, api: PodState): void {
  if (!api.rejected || before?.rejected) return;
  const message = `${api.rejected.reason}: ${api.rejected.message}`;
  const where = { node: api.node, pod: api, sandboxId: null };
  // After a reboot kubelet can reject a pod that has run for months.
  const time = before?.phase === 'Running' && state.mode === 'live' ? state.now : api.scheduledAt;
  applyFailure(state, { source: 'pod-status', time, operation: 'admission', message, ...where });
}

export function applyPod(state: State, api: PodState): void {
  const pod = trackFor(state, api);
  const before = pod.goneAt === null ? pod.api : null;
  countUnschedulable(state, before, api);
  pod.api = api;
  pod.goneAt = null;
  trackWaiting(state, pod, before, api);
  trackSandbox(state, pod, before, api);
  const regression = regressionBetween(before, api, state.mode === 'past' ? null : state.now);
  if (regression || pod.episode || pod.regression) {
    const node = placePod(state, pod, null);
    if (regression) applyRegression(state, pod, node, regression);
  } else {
    pod.node = api.node ?? pod.node;
  }
  noteRejection(state, before, api);
  if (!before) reviveIfLate(state, pod, api);
  reviewPod(state, pod);
  const since = waitingSince(pod);
  if (since !== null) lookAgain(state, pod, Math.max(state.now + EVENTS_FOLLOW_MS, since + SILENCE_MS));
}

function markGone(state: State, pod: PodTrack): void {
  if (pod.goneAt !== null) return;
  countUnschedulable(state, pod.api, null);
  pod.goneAt = state.now;
  reviewPod(state, pod);
  lookAgain(state, pod, state.now + REMEMBER_GONE_MS);
}

export function applyPodDeleted(state: State, ref: PodRef): void {
  const pod = findPod(state, ref);
  if (pod) markGone(state, pod);
}

export function podIsDue(state: State, pod: PodTrack): void {
  checkSilence(state, pod);
  forgetIfIdle(state, pod);
}

export function reviewEverything(state: State): void {
  recheckAll(
    state,
    Array.from(state.nodes.values(), ({ stuck }) => stuck),
  );
}
