import type { Diagnosis } from '../model/diagnosis.ts';
import type { Sandbox } from '../model/facts.ts';
import type { Failure, PodRef } from '../model/failure.ts';
import { detach, shorten } from '../text.ts';
import { attemptsOf, countEvent, countLogged, isSameAttempt, MAX_RECENT_ATTEMPTS } from './attempts.ts';
import { pushBounded } from './bounded.ts';
import { discard, end, newEpisode, place, review } from './episodes.ts';
import { refresh, spanOf, widen } from './membership.ts';
import { countFailures, dataOf, nodeNamed } from './nodes.ts';
import { placePod } from './placement.ts';
import { findPod, forgetIfIdle, podFor, podLabel } from './pods.ts';
import { hasSandbox } from './recovery.ts';
import type { Attempt, Episode, NodeTrack, PodTrack, State, Strand } from './state.ts';
import { addSighting, chooseLead, isSilence, sharedDiagnosis, type Sighting, strandKey } from './strands.ts';
import { earliest, moment, observedTime } from './time.ts';
import { clearedFindingBehind, differ, judge, presentFindingBehind } from './verdict.ts';

const MAX_EARLY_EVENTS = 100_000;
const MAX_PODLESS_CAUSES = 50;
const MAX_RECENT_FAILURES = 20;
const MAX_EVIDENCE_LENGTH = 2000;

const NO_POD: PodRef = { namespace: null, name: null, uid: null };

function namedPod(failure: Failure, diagnosis: Diagnosis): PodRef | null {
  const [given, parsed] = [failure.pod ?? NO_POD, diagnosis.pod ?? NO_POD];
  if (differ(given.name, parsed.name)) return given;
  const [name, uid] = [given.name ?? parsed.name, given.uid ?? parsed.uid];
  if (name !== null || uid !== null) return { namespace: given.namespace ?? parsed.namespace, name, uid };
  return null;
}

/**
 * Kubelet's garbage collector stops each dead sandbox once more, long after its pod has gone, and names no pod.
 * That holds nothing up. A force-deleted pod's failures also come in lines that name it.
 */
function isGarbage(state: State, sandbox: Sandbox, { operation }: Sighting): boolean {
  if (state.mode !== 'live' || !state.listed.has('pods') || operation !== 'teardown' || sandbox.ready) return false;
  const pod = findPod(state, sandbox);
  return !pod || (pod.goneAt !== null && pod.episode?.endedAt !== null);
}

function sightingOf(state: State, failure: Failure, diagnosis: Diagnosis, node: NodeTrack): Sighting {
  // Kubelet stamps events by its node's clock; what an agent sends has been corrected already.
  const offset = failure.source === 'event' ? node.clockOffset : 0;
  const time = observedTime(state, failure.time, offset);
  return {
    diagnosis: sharedDiagnosis(state, diagnosis),
    source: failure.source,
    message: detach(shorten(failure.message, MAX_EVIDENCE_LENGTH)),
    operation: failure.operation ?? diagnosis.operation ?? 'setup',
    last: moment(state, time),
    first: earliest(time, observedTime(state, failure.series?.firstTime ?? failure.time, offset)),
  };
}

/** Whether a failure starts a new story, rather than going on with or changing the present one. */
function startsAfresh(state: State, episode: Episode, sighting: Sighting): boolean {
  const sameText = strandKey(sighting.diagnosis) === episode.lead.key;
  if (episode.endedAt !== null) {
    if ((sighting.last.time ?? Infinity) <= (episode.lead.last.time ?? 0)) return false;
    // One text may have another fault behind it this time.
    return (
      !sameText ||
      judge(state, newEpisode(state, episode.node, episode.pod, sighting)).family !== episode.incident?.family
    );
  }
  if (sameText) return false;
  if (sighting.diagnosis.symptom || isSilence(episode.lead) || presentFindingBehind(episode)) return false;
  return (sighting.last.time ?? 0) > (clearedFindingBehind(episode)?.clearedAt ?? Infinity);
}

function podEpisode(state: State, node: NodeTrack, pod: PodTrack, sighting: Sighting): Episode {
  const present = pod.episode;
  if (present && !startsAfresh(state, present, sighting)) return present;
  const episode = newEpisode(state, node, pod, sighting);
  pod.episode = episode;
  episode.series = { ...present?.series };
  if (present?.endedAt === null) {
    episode.strands.unshift({ ...present.lead, attemptsInLogs: 0, attemptsInEvents: 0 });
    end(state, present, 'now fails for another reason');
  }
  return episode;
}

function podlessEpisode(state: State, node: NodeTrack, sighting: Sighting): Episode | null {
  const key = strandKey(sighting.diagnosis);
  const known = node.podless.get(key);
  if (known && !startsAfresh(state, known, sighting)) return known;
  // Only a node's present episodes are stored, so the incident takes over this one's times.
  if (known?.incident) widen(known.incident.base, spanOf(known));
  if (!known && sighting.diagnosis.cause === 'unknown' && node.podless.size >= MAX_PODLESS_CAUSES) return null;
  const episode = newEpisode(state, node, null, sighting);
  node.podless.set(key, episode);
  return episode;
}

function count(state: State, episode: Episode, strand: Strand, failure: Failure, attempt: Attempt): void {
  const { source, series } = failure;
  if (source === 'event' || source === 'pod-status') {
    const key = series?.key ?? attempt.sandboxId ?? String(failure.time ?? state.serial);
    // A rejection shows in an event and in the pod's status, but happens once.
    countEvent(episode, strand, attempt.operation === 'admission' ? 'admission' : key, series?.count ?? 1);
  } else if (episode.pod || (source !== 'node-status' && attempt.operation !== 'not-ready')) {
    countLogged(state, episode, strand, attempt);
  }
}

function tellOfSame(one: Attempt, other: Attempt): boolean {
  const untimed = one.time === null && other.time === null && (one.sandboxId === null || other.sandboxId === null);
  return one.strand === other.strand && (untimed || isSameAttempt(one, other));
}

/** Takes back the line that told of this attempt without naming the pod; true if there was one. */
function claim(state: State, named: Episode, attempt: Attempt, seenOn: NodeTrack): boolean {
  const podless = seenOn.podless.get(attempt.strand);
  const at = podless?.recent.findLastIndex((known) => tellOfSame(known, attempt)) ?? -1;
  if (!podless || at === -1) return false;
  podless.recent.splice(at, 1);
  podless.lead.attemptsInLogs--;
  if (attemptsOf(podless.strands) > 0) {
    refresh(state, podless);
    return true;
  }
  if (podless.incident && podless.incident !== named.incident) podless.incident.heir = named.incident;
  discard(state, podless);
  return true;
}

function tally(state: State, episode: Episode, { diagnosis, operation, last }: Sighting, added: number): void {
  const { node, pod, verdict } = episode;
  const cause = verdict?.cause ?? diagnosis.cause;
  const key = `${cause} ${operation}`;
  const total = state.failureTotals.get(key) ?? { cause, operation, count: 0 };
  total.count += added;
  state.failureTotals.set(key, total);
  countFailures(node, last.time ?? state.now, added);
  const failure = { time: last.time, pod: pod ? podLabel(pod) : null, cause, error: diagnosis.error };
  pushBounded(node.recentFailures, failure, MAX_RECENT_FAILURES);
}

function addToEpisode(state: State, episode: Episode, failure: Failure, sighting: Sighting, attempt: Attempt): number {
  const before = attemptsOf(episode.strands);
  const strand = addSighting(episode, sighting);
  count(state, episode, strand, failure, attempt);
  const { lead } = episode;
  episode.lead = chooseLead(episode);
  episode.atStartup &&= sighting.operation === 'not-ready';
  episode.heardAt = failure.source === 'event' ? (episode.lead.last.time ?? state.now) : state.now;
  review(state, episode);
  // A late word can change what an ended episode was about.
  if (episode.lead !== lead && episode.endedAt !== null && episode.incident) place(state, episode);
  return attemptsOf(episode.strands) - before;
}

/** Kubelet says "network is not ready" of running pods too, which are not stuck. */
function isBystander(pod: PodTrack, node: NodeTrack, { operation }: Sighting): boolean {
  return operation === 'not-ready' && !pod.api?.terminating && hasSandbox(pod, node) && pod.episode?.endedAt !== null;
}

function waitsForPods(state: State, failure: Failure): boolean {
  const waits = failure.source === 'event' && state.kubernetes && !state.listed.has('pods') && state.mode !== 'past';
  return waits && state.earlyEvents.length < MAX_EARLY_EVENTS;
}

export function applyFailure(state: State, failure: Failure, diagnosis?: Diagnosis): void {
  if (waitsForPods(state, failure)) state.earlyEvents.push(failure);
  else takeFailure(state, failure, diagnosis);
}

export function takeEarlyEvents(state: State): void {
  for (const failure of state.earlyEvents.splice(0)) takeFailure(state, failure);
}

function takeNamed(
  state: State,
  pod: PodTrack,
  seenOn: NodeTrack,
  failure: Failure,
  sighting: Sighting,
  attempt: Attempt,
): void {
  const node = placePod(state, pod, failure.node);
  if (state.mode !== 'past' && isBystander(pod, node, sighting)) return forgetIfIdle(state, pod);
  const episode = podEpisode(state, node, pod, sighting);
  const added = addToEpisode(state, episode, failure, sighting, attempt);
  const fromLog = failure.source !== 'event' && failure.source !== 'pod-status';
  // An event can overtake the log, whose first line about the same sandbox names no pod.
  const namesAttempt = fromLog || (state.mode === 'live' && attempt.sandboxId !== null);
  if (
    namesAttempt &&
    !seenOn.namedAttempts.findLast((known) => known.strand === attempt.strand && isSameAttempt(known, attempt))
  ) {
    pushBounded(seenOn.namedAttempts, attempt, MAX_RECENT_ATTEMPTS);
  }
  const claimed = fromLog && claim(state, episode, attempt, seenOn);
  if (state.mode !== 'live' || added <= 0 || !episode.incident) return;
  const told = claimed ? seenOn.recentFailures.findLast((recent) => recent.pod === null) : undefined;
  if (told) told.pod = podLabel(pod);
  if (!claimed) tally(state, episode, sighting, added);
}

function takeFailure(
  state: State,
  failure: Failure,
  diagnosis = state.catalogue.diagnose(failure.message, failure.operation),
): void {
  const seenOn = nodeNamed(state, failure.node);
  const sandboxId = failure.sandboxId ?? diagnosis.sandboxId;
  const sighting = sightingOf(state, failure, diagnosis, seenOn);
  const named = namedPod(failure, diagnosis);
  const sandbox = named ? undefined : dataOf(seenOn.facts.sandboxes)?.find(({ id }) => id === sandboxId);
  if (sandbox && isGarbage(state, sandbox, sighting)) return;
  const pod = podFor(state, named ?? sandbox ?? null);
  const attempt: Attempt = {
    sandboxId: sandboxId === null ? null : detach(sandboxId),
    time: sighting.last.time,
    operation: sighting.operation,
    strand: strandKey(diagnosis),
  };
  if (pod) return takeNamed(state, pod, seenOn, failure, sighting, attempt);
  if (failure.source !== 'event' && seenOn.namedAttempts.some((known) => tellOfSame(known, attempt))) return;
  const episode = podlessEpisode(state, seenOn, sighting);
  const added = episode ? addToEpisode(state, episode, failure, sighting, attempt) : 0;
  if (episode?.incident && added > 0 && state.mode === 'live') tally(state, episode, sighting, added);
}
