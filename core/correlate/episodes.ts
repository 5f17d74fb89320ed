import { podLabel } from '../text.ts';
import { candidatesFor, compatible, openIncident } from './incidents.ts';
import { announce, attach, countsAs, detach, refresh } from './membership.ts';
import { forgetIfIdle } from './pods.ts';
import { endOf } from './recovery.ts';
import type { Episode, LiveIncident, NodeTrack, PodTrack, State, Verdict } from './state.ts';
import { isSilence, newStrand, sameDetails, type Sighting } from './strands.ts';
import { lookAgain, MINUTE, REOPEN_WINDOW_MS } from './time.ts';
import { record } from './timeline.ts';
import { isOtherPool, judge, presentFindingBehind } from './verdict.ts';

/** Volumes and images often fail once or twice on a healthy cluster. */
const NOT_THE_SANDBOX_PATIENCE_MS = MINUTE;
const RECOVERIES_ON_TIMELINE = 10;

export function newEpisode(state: State, node: NodeTrack, pod: PodTrack | null, sighting: Sighting): Episode {
  const lead = newStrand(sighting);
  return {
    key: `${pod?.uid ?? (pod ? podLabel(pod) : node.name)} ${state.now.toString(36)} ${(++state.serial).toString(36)}`,
    pod,
    node,
    strands: [lead],
    lead,
    verdict: null,
    incident: null,
    attempts: 0,
    countedAs: null,
    recent: [],
    counted: null,
    series: [],
    startedAt: state.now,
    heardAt: state.now,
    endedAt: null,
    dueAt: null,
    atStartup: node.startingUp,
  };
}

function incidentFor(state: State, episode: Episode, verdict: Verdict): LiveIncident {
  // A finding's incident takes the node's failures of its cause, whatever plugin of the chain they name.
  const found = presentFindingBehind(episode)?.incident;
  if (found?.family === verdict.family) return found;
  const fitting = candidatesFor(state, verdict, episode.node).filter(
    (incident) =>
      compatible(incident, verdict) ||
      (incident.pastFinding?.node === episode.node.name && !isOtherPool(verdict, incident.network)),
  );
  return fitting.find((incident) => incident === episode.incident) ?? fitting[0] ?? openIncident(state, verdict);
}

/** Spares the search for most of a storm's failures, whose verdict is the same as at the last attempt. */
function stillFits(state: State, { node, verdict }: Episode, incident: LiveIncident | null): incident is LiveIncident {
  if (state.mode !== 'live' || node.findings.size > 0 || incident?.resolvedAt !== null) return false;
  return incident.family === verdict?.family && compatible(incident, verdict);
}

const JUDGED = ['cause', 'family', 'scope', 'subject', 'plugin', 'network'] as const;

function sameVerdict(one: Verdict, other: Verdict): boolean {
  const sameProof = one.proof?.text === other.proof?.text && one.proof?.source === other.proof?.source;
  return sameProof && JUDGED.every((field) => one[field] === other[field]) && sameDetails(one.details, other.details);
}

/** Gives the episode its verdict, and says whether the earlier one stands. An equal one is kept, so the new dies young. */
function adopt(episode: Episode, verdict: Verdict): boolean {
  const { verdict: earlier } = episode;
  const stands = earlier !== null && sameVerdict(earlier, verdict);
  if (!stands || earlier.explained !== verdict.explained || earlier.until !== verdict.until) episode.verdict = verdict;
  return stands;
}

export function place(state: State, episode: Episode, hasNews = true): void {
  const { incident: before } = episode;
  const verdict = judge(state, episode);
  const stands = adopt(episode, verdict);
  const incident = stands && stillFits(state, episode, before) ? before : incidentFor(state, episode, verdict);
  if (incident === before) {
    if (hasNews || !stands || episode.countedAs !== countsAs(episode)) refresh(state, episode);
    return;
  }
  detach(state, episode);
  if (before) before.heir = incident;
  attach(state, incident, episode);
  announce(state, incident, episode);
  const isFirst = incident.scope !== 'pod' && incident.shares.get(episode.node)?.stuck === 1;
  if (state.mode === 'live' && isFirst) lookAtSilentNeighbours(state, episode);
}

/** The node's first failure of a cause may be what its silent pods wait for. */
function lookAtSilentNeighbours(state: State, { lead, node }: Episode): void {
  if (isSilence(lead)) return;
  for (const other of node.stuck) if (isSilence(other.lead)) lookAgain(state, other, state.now);
}

/** Forgets an episode as if it had never been. */
export function discard(state: State, episode: Episode): void {
  const { node, pod } = episode;
  if (episode.incident?.published && pod) state.removedMembers.push(episode.key);
  detach(state, episode);
  state.changed.episodes.delete(episode);
  release(state, episode);
  node.stuck.delete(episode);
}

/** Cuts the ways by which new input finds an episode. */
export function release(state: State, episode: Episode): void {
  const { node, pod } = episode;
  episode.endedAt ??= state.now;
  lookAgain(state, episode, Infinity);
  if (node.podless.get(episode.lead.key) === episode) node.podless.delete(episode.lead.key);
  if (pod?.episode === episode) pod.episode = null;
  if (pod?.regression === episode) pod.regression = null;
  // Text may yet say more about a pod whose episode came to nothing.
  if (pod && state.mode === 'live') forgetIfIdle(state, pod);
}

export function end(state: State, episode: Episode, outcome: string): void {
  const { incident, node, pod } = episode;
  if (!incident) return discard(state, episode);
  episode.endedAt = state.now;
  node.stuck.delete(episode);
  refresh(state, episode);
  lookAgain(state, episode, state.now + REOPEN_WINDOW_MS);
  if (!pod || incident.pods.size > RECOVERIES_ON_TIMELINE) return;
  const time = state.mode === 'live' ? state.now : (pod.started?.time ?? null);
  record(state, incident, { time, kind: 'recovered', node: node.name || null, text: `${podLabel(pod)} ${outcome}.` });
}

function outcomeOf({ pod, lead }: Episode): string {
  if (pod?.goneAt !== null) return 'is gone';
  if (lead.operation === 'phase') return 'has left Pending';
  return pod.started ? 'has a sandbox' : 'has stopped failing';
}

/** Of what was over before it was heard of, only a log's word on a real attempt is worth keeping as history. */
function isWorthKeeping(state: State, { lead }: Episode): boolean {
  if (state.mode !== 'live') return state.mode === 'past';
  return lead.source !== 'event' && lead.operation !== 'not-ready' && lead.operation !== 'other';
}

function mayPassByItself(state: State, { lead, incident }: Episode): boolean {
  const isElsewhere = lead.operation === 'other' && state.catalogue.info(lead.diagnosis.cause).scope === 'pod';
  return state.mode === 'live' && isElsewhere && !incident;
}

/** Decides afresh whether an episode goes on, and to which incident it belongs. */
export function review(state: State, episode: Episode, hasNews = true): void {
  const endsAt = endOf(state, episode);
  const isOver = endsAt <= state.now;
  if (isOver && !episode.incident && !isWorthKeeping(state, episode)) return discard(state, episode);
  if (isOver && episode.endedAt !== null) return refresh(state, episode);
  if (isOver) {
    if (!episode.incident) place(state, episode);
    return end(state, episode, outcomeOf(episode));
  }
  episode.endedAt = null;
  episode.node.stuck.add(episode);
  const showsAt = episode.startedAt + NOT_THE_SANDBOX_PATIENCE_MS;
  const waits = state.now < showsAt && mayPassByItself(state, episode);
  if (!waits) place(state, episode, hasNews);
  lookAgain(state, episode, Math.min(endsAt, waits ? showsAt : (episode.verdict?.until ?? Infinity)));
}

/** For a stuck episode that has not changed itself: if the outcome is the same, the store is not written to. */
export function recheck(state: State, episode: Episode): void {
  review(state, episode, episode.endedAt !== null);
}

/** More than a slice of them are left to the next ticks. */
export function recheckAll(state: State, groups: Array<Set<Episode>>): void {
  const episodes: Episode[] = [];
  for (const group of groups) for (const episode of group) episodes.push(episode);
  for (const episode of episodes) {
    if (episodes.length > state.slice) lookAgain(state, episode, 0);
    else recheck(state, episode);
  }
}

export function reviewNode(state: State, node: NodeTrack): void {
  for (const episode of [...node.stuck]) recheck(state, episode);
}

export function moveToNode(state: State, episode: Episode, node: NodeTrack): void {
  if (episode.node === node) return;
  const before = episode.incident;
  detach(state, episode);
  episode.verdict = null;
  episode.node.stuck.delete(episode);
  episode.node = node;
  if (before) {
    place(state, episode);
    if (before !== episode.incident) before.heir = episode.incident;
  }
  if (episode.endedAt === null) review(state, episode);
}
