import type { PodState } from '../model/cluster.ts';
import type { Sandbox } from '../model/facts.ts';
import { dataOf } from './nodes.ts';
import type { Episode, NodeTrack, PodTrack, State } from './state.ts';
import { isSilence } from './strands.ts';
import { isAfter, MINUTE, SECOND } from './time.ts';
import { clearedFindingBehind, presentFindingBehind, unloadedConfig } from './verdict.ts';

const OVER = 0;
const STILL_STUCK = Infinity;

/** Kubelet retries a sandbox every 15 s at most, so this is three missed retries. */
const QUIET_MS = 45 * SECOND;
/** Garbage collection retries a stopped sandbox once a minute. */
const COLLECTION_QUIET_MS = 90 * SECOND;
/** Kubelet repeats a not-ready line every 5 s. */
const NOT_READY_QUIET_MS = 20 * SECOND;
/** Twice the gap between throttled events. */
const EVENTS_QUIET_MS = 10 * MINUTE;
/** Where nothing can ever show a recovery, an episode must still end some day. */
const UNVERIFIABLE_MS = 60 * MINUTE;
const CLOCK_SLACK_MS = SECOND;
const LOG_DELAY_MS = 5 * SECOND;

export const IMAGE_WAITS = /^(ErrImage|ImagePull|ImageInspect|InvalidImageName)/;

export const isFinished = ({ phase }: PodState): boolean => phase === 'Succeeded' || phase === 'Failed';

/** A finalizer can hold a pod long after kubelet is done with it. */
export function isHeldByFinalizer(api: PodState): boolean {
  return api.terminating?.hasFinalizer === true && (isFinished(api) || api.sandbox !== 'ready');
}

const isNamesake = (pod: PodTrack, { name, namespace }: Sandbox): boolean =>
  name === pod.name && namespace === pod.namespace;

function belongsTo(pod: PodTrack, sandbox: Sandbox): boolean {
  const uid = pod.api?.staticUid ?? pod.uid;
  return uid === null ? isNamesake(pod, sandbox) : sandbox.uid === uid;
}

function sandboxesOf(pod: PodTrack, node: NodeTrack): Sandbox[] | undefined {
  return dataOf(node.facts.sandboxes)?.filter((sandbox) => belongsTo(pod, sandbox));
}

/** How a change in the runtime's list ends the trouble of a pod that the API does not speak for, if it does. */
export function outcomeInRuntime({ pod, lead }: Episode, before: Sandbox[], after: Sandbox[]): string | null {
  if (!pod || (pod.api && pod.goneAt === null)) return null;
  if (lead.operation === 'teardown') {
    const isOwn = (sandbox: Sandbox): boolean => belongsTo(pod, sandbox);
    return before.some(isOwn) && !after.some(isOwn) ? 'has had its sandbox removed' : null;
  }
  // A sandbox under its name and another uid is its successor's.
  const isNew = (sandbox: Sandbox): boolean =>
    sandbox.ready && isNamesake(pod, sandbox) && !before.some(({ id, ready }) => ready && id === sandbox.id);
  return after.some(isNew) ? 'has a sandbox' : null;
}

/** When the episode's failures have stopped for longer than kubelet waits between tries. */
function quietAt({ pod, node, lead, heardAt }: Episode, since = heardAt): number {
  const isLeftOver = lead.operation === 'teardown' && pod && sandboxesOf(pod, node)?.some(({ ready }) => !ready);
  return since + (isLeftOver ? COLLECTION_QUIET_MS : QUIET_MS);
}

export function hasSandbox(pod: PodTrack, node: NodeTrack): boolean {
  return pod.api?.sandbox === 'ready' || (sandboxesOf(pod, node)?.some(({ ready }) => ready) ?? false);
}

/** Whether this is a stopped sandbox of a pod that has a ready one. */
export function isSuperseded(pod: PodTrack, node: NodeTrack, sandboxId: string | null): boolean {
  const sandboxes = sandboxesOf(pod, node) ?? [];
  return sandboxes.some(({ id, ready }) => id === sandboxId && !ready) && sandboxes.some(({ ready }) => ready);
}

function startedSince({ lead, node, heardAt }: Episode, pod: PodTrack): boolean {
  // Silence is no attempt, so any sandbox ends it, however old.
  if (isSilence(lead) && (hasSandbox(pod, node) || (pod.started?.time ?? -1) >= (lead.first ?? 0))) return true;
  if (pod.started && isAfter(pod.started, lead.last)) return true;
  const failedAt = (lead.last.time ?? heardAt) - CLOCK_SLACK_MS;
  if ((node.lastSandbox?.time ?? 0) < failedAt) return false;
  return (
    sandboxesOf(pod, node)?.some(({ ready, createdAt }) => ready && createdAt + node.clockOffset >= failedAt) ?? false
  );
}

function endByApi(episode: Episode, api: PodState): number {
  const { lead, heardAt } = episode;
  if (api.terminating) {
    if (lead.diagnosis.cause === 'pod-gone') return OVER;
    if (!isHeldByFinalizer(api)) return STILL_STUCK;
    if (lead.operation !== 'teardown' || isSilence(lead)) return OVER;
    return lead.source === 'event' ? heardAt + EVENTS_QUIET_MS : quietAt(episode);
  }
  if (isFinished(api)) return lead.operation === 'teardown' ? quietAt(episode) : OVER;
  if (api.sandbox !== 'ready') return STILL_STUCK;
  // Kubelet also fails to refresh the volumes of pods that run.
  return lead.diagnosis.cause === 'volume-failure' ? OVER : quietAt(episode);
}

function endWithoutApi(state: State, episode: Episode, pod: PodTrack): number {
  const { lead, node, heardAt } = episode;
  // A starting agent reads back in the log, so a line that has just been heard may be old.
  const failedAt = Math.min(heardAt, lead.last.time ?? heardAt);
  if (state.listed.has('pods'))
    return lead.source === 'event' && lead.attemptsInLogs === 0 ? OVER : quietAt(episode, failedAt);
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
  const { lead } = episode;
  if (pod.goneAt !== null) {
    // A force-deleted pod's teardown goes on failing.
    const failsOn =
      state.mode === 'live' && lead.source !== 'event' && (lead.last.time ?? 0) > pod.goneAt + LOG_DELAY_MS;
    return failsOn ? quietAt(episode) : OVER;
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

function endOfNotReady(state: State, { node, lead, heardAt }: Episode): number | null {
  const runtime = node.agent === 'connected' ? dataOf(node.facts.runtime) : null;
  if (lead.diagnosis.cause.startsWith('cni-config-') && runtime?.networkReady?.status) return OVER;
  const awaitsNode = state.kubernetes && !node.api && !state.listed.has('nodes') && lead.source === 'node-status';
  if (node.notReadyStrand === lead.key || awaitsNode) return STILL_STUCK;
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
  const isRepaired = clearedFindingBehind(episode) && !presentFindingBehind(episode) && !unloadedConfig(episode);
  if (node.agent === 'connected' && isRepaired) return OVER;
  const notReady = lead.operation === 'not-ready' ? endOfNotReady(state, episode) : null;
  if (notReady !== null) return notReady;
  if (node.lastSandbox && isAfter(node.lastSandbox, lead.last)) return OVER;
  const answersAgain = lead.diagnosis.cause === 'runtime-unavailable' && dataOf(node.facts.runtime) !== null;
  return heardAt + (answersAgain ? NOT_READY_QUIET_MS : UNVERIFIABLE_MS);
}

/** When the episode counts as over if nothing more is heard: in the past if it already is, never if only news can end it. */
export function endOf(state: State, episode: Episode): number {
  if (episode.node.removed) return OVER;
  return episode.pod ? endForPod(state, episode, episode.pod) : endForNode(state, episode);
}
