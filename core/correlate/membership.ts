import type { Evidence } from '../model/incident.ts';
import { podLabel } from '../text.ts';
import { attemptsOf } from './attempts.ts';
import { shareOf } from './incidents.ts';
import type { Episode, LiveIncident, Span, State, Strand } from './state.ts';
import { countedStrands, earlierStrands, isSilence } from './strands.ts';
import { earliest, isAfter, latest } from './time.ts';
import { record } from './timeline.ts';

const MAX_SAMPLES = 10;
const CHEAP_TO_RECOUNT = 1000;
/** An incident shows a few messages, and they are much of an episode's size. */
const EPISODES_WITH_MESSAGES = 1000;
const PODS_ON_TIMELINE = 10;

export function widen(
  span: Span,
  { first, last, operations }: Pick<Span, 'first' | 'last'> & Pick<Strand, 'operations'>,
): void {
  span.first = earliest(span.first, first);
  span.last = latest(span.last, last);
  for (const operation of operations) if (!span.operations.includes(operation)) span.operations.push(operation);
}

export function spanOf(episode: Episode): Span {
  const span: Span = { first: null, last: null, operations: [] };
  for (const { first, last, operations } of countedStrands(episode))
    widen(span, { first, last: last.time, operations });
  return span;
}

/** Prefers an episode that says something, and that names its pod. */
function speaksBetter(one: Episode, other: Episode | null): boolean {
  if (!other) return true;
  if (isSilence(one.lead) !== isSilence(other.lead)) return isSilence(other.lead);
  if ((one.pod === null) !== (other.pod === null)) return other.pod === null;
  return isAfter(one.lead.last, other.lead.last);
}

function include(incident: LiveIncident, episode: Episode): void {
  widen(incident.span, spanOf(episode));
  if (speaksBetter(episode, incident.latest)) incident.latest = episode;
}

/** Times and operations only ever widen, so they are worked out afresh after an episode has left. */
export function recount(incident: LiveIncident): void {
  if (!incident.needsRecount) return;
  incident.needsRecount = false;
  incident.span = { ...incident.base, operations: [...incident.base.operations] };
  incident.latest = null;
  for (const episode of incident.episodes) include(incident, episode);
}

/** Keeps one piece of evidence of each kind, and says whether this one is new. */
export function addSample(incident: LiveIncident, kind: string, { source, text }: Evidence): boolean {
  if (text === '' || incident.samples.length >= MAX_SAMPLES || incident.samples.some((sample) => sample.kind === kind))
    return false;
  incident.samples.push({ kind, source, text });
  return true;
}

function gatherEvidence(state: State, incident: LiveIncident, episode: Episode): void {
  const { lead, pod, node } = episode;
  for (const { key, source, message, operation } of countedStrands(episode)) {
    const kind = key === lead.key ? `failure ${operation}` : `symptom ${key}`;
    // The line that names no pod is followed by one that does, which is the better witness.
    if (pod) addSample(incident, kind, { source, text: message });
  }
  for (const { key, source, diagnosis, last } of earlierStrands(episode)) {
    const text = `Before this: ${diagnosis.error} (${diagnosis.cause})`;
    if (key !== incident.cause && addSample(incident, `earlier ${key}`, { source, text })) {
      record(state, incident, { time: last.time, kind: 'earlier-cause', node: node.name || null, text });
    }
  }
  for (const { time, source, text } of pod?.context ?? []) {
    // A controller may have complained long before any pod failed, and that is when the fault began.
    if (addSample(incident, `context ${text.slice(0, 24)}`, { source, text }) && time !== null)
      record(state, incident, { time, kind: 'earlier-cause', node: null, text });
  }
}

function shedMessage(state: State, { episodes }: LiveIncident, { pod, lead }: Episode): void {
  if (pod && state.mode === 'live' && episodes.size > EPISODES_WITH_MESSAGES) lead.message = '';
}

export function isStopping({ pod, lead }: Episode): boolean {
  return pod?.api ? pod.api.terminating !== undefined : lead.operations.every((operation) => operation === 'teardown');
}

export function countsAs(episode: Episode): Episode['countedAs'] {
  return episode.pod && (isStopping(episode) ? 'stopping' : 'starting');
}

function setStuck(state: State, incident: LiveIncident, episode: Episode, stuck: boolean): void {
  const share = shareOf(state, incident, episode.node);
  if (episode.countedAs) incident.stuckPods[episode.countedAs]--;
  episode.countedAs = stuck ? countsAs(episode) : null;
  if (episode.countedAs) incident.stuckPods[episode.countedAs]++;
  if (stuck === incident.stuck.has(episode)) return;
  share.stuck += stuck ? 1 : -1;
  if (share.stuck === Number(stuck)) incident.nodesVersion++;
  if (stuck) incident.stuck.add(episode);
  else incident.stuck.delete(episode);
}

/** Brings the incident's counts, times and evidence up to date with one of its episodes. */
export function refresh(state: State, episode: Episode): void {
  const attempts = attemptsOf(countedStrands(episode));
  const { incident, verdict } = episode;
  if (incident) {
    incident.attempts += attempts - episode.attempts;
    incident.plugin ??= verdict?.plugin ?? null;
    incident.network ??= verdict?.network ?? null;
    incident.confirmed ||= (verdict?.proof?.source ?? 'text') !== 'text';
    setStuck(state, incident, episode, episode.endedAt === null);
    include(incident, episode);
    gatherEvidence(state, incident, episode);
    shedMessage(state, incident, episode);
    state.unsettled.add(incident);
    if (state.mode === 'live' && episode.pod) state.changed.episodes.add(episode);
  }
  episode.attempts = attempts;
}

export function attach(state: State, incident: LiveIncident, episode: Episode): void {
  episode.incident = incident;
  incident.episodes.add(episode);
  incident.attempts += episode.attempts;
  shareOf(state, incident, episode.node).episodes++;
  if (episode.pod) incident.pods.set(episode.pod, (incident.pods.get(episode.pod) ?? 0) + 1);
  else incident.podless.add(episode);
  refresh(state, episode);
}

export function announce(state: State, incident: LiveIncident, episode: Episode): void {
  const { pod, node, lead } = episode;
  if (!pod || incident.pods.size > PODS_ON_TIMELINE) return;
  const text = `${podLabel(pod)}: ${lead.diagnosis.error}`;
  record(state, incident, { time: spanOf(episode).first, kind: 'failure', node: node.name || null, text });
}

export function detach(state: State, episode: Episode): void {
  const { incident, node, pod } = episode;
  if (!incident) return;
  setStuck(state, incident, episode, false);
  const share = shareOf(state, incident, node);
  if (--share.episodes + share.findings === 0 && incident.pastFinding?.node !== node.name) {
    incident.shares.delete(node);
    incident.nodesVersion++;
    node.incidents.delete(incident);
  }
  if (pod) {
    const left = (incident.pods.get(pod) ?? 1) - 1;
    if (left > 0) incident.pods.set(pod, left);
    else incident.pods.delete(pod);
  }
  incident.episodes.delete(episode);
  incident.podless.delete(episode);
  incident.attempts -= episode.attempts;
  // Each attempt's first line leaves again at once, which must not cost a large incident a recount.
  incident.needsRecount ||= pod !== null || incident.latest === episode || incident.episodes.size < CHEAP_TO_RECOUNT;
  episode.incident = null;
  state.unsettled.add(incident);
}
