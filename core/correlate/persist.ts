import type { Finding } from '../model/finding.ts';
import type { Changes, IncidentRecord, MemberRecord, Snapshot } from '../model/records.ts';
import { newEpisode } from './episodes.ts';
import { attachFinding, findingKey } from './findings.ts';
import { addToIndexes, blankIncident, shareOf } from './incidents.ts';
import { settle } from './lifecycle.ts';
import { attach } from './membership.ts';
import { AGENT_SILENT, nodeNamed, trackReadiness } from './nodes.ts';
import { podFor } from './pods.ts';
import type { Episode, LiveIncident, PodTrack, State } from './state.ts';
import { lookAgain, MINUTE, REOPEN_WINDOW_MS } from './time.ts';
import { activityOf, memberOf, viewOf } from './view/incident.ts';

/** Stored with users' history: a change to these shapes must still read the old ones. */
type SavedEpisode = Pick<Episode, 'strands' | 'verdict' | 'recent' | 'series' | 'startedAt' | 'heardAt' | 'endedAt'> & {
  lead: number;
  node: string;
  goneAt: number | null;
};

const SAVED_FIELDS = [
  'mergedIds',
  'cause',
  'family',
  'scope',
  'subject',
  'plugin',
  'network',
  'createdAt',
  'openedAt',
  'resolvedAt',
  'confirmed',
  'retiredPods',
  'pastFinding',
  'base',
  'samples',
  'timeline',
  'attempts',
] as const;

type SavedIncident = Pick<LiveIncident, (typeof SAVED_FIELDS)[number]> & {
  findings: Array<{ node: string; finding: Finding; since: number }>;
  podless: SavedEpisode[];
};

/** The four lines of one attempt may straddle a restart; older attempts will not be told of again. */
const SAVED_ATTEMPTS = 4;
const FINDINGS_WITH_EVIDENCE = 5;
const RESTART_GRACE_MS = MINUTE;

function saveEpisode({
  strands,
  lead,
  verdict,
  recent,
  series,
  startedAt,
  heardAt,
  endedAt,
  node,
  pod,
}: Episode): SavedEpisode {
  return {
    // The incident keeps samples of the messages, which are most of an episode's size.
    strands: strands.map((strand) => ({
      ...strand,
      operations: [...strand.operations],
      message: pod ? '' : strand.message,
    })),
    lead: strands.indexOf(lead),
    verdict,
    recent: recent.slice(-SAVED_ATTEMPTS),
    series: { ...series },
    startedAt,
    heardAt,
    endedAt,
    node: node.name,
    goneAt: pod?.goneAt ?? null,
  };
}

function pickSaved(source: Pick<LiveIncident, (typeof SAVED_FIELDS)[number]>): typeof source {
  return structuredClone(Object.fromEntries(SAVED_FIELDS.map((field) => [field, source[field]]))) as typeof source;
}

function incidentRecord(state: State, incident: LiveIncident): IncidentRecord {
  const findings = [...incident.findings].map(({ node, finding, since }, at) => ({
    node: node.name,
    finding: at < FINDINGS_WITH_EVIDENCE ? finding : { ...finding, evidence: [], details: {} },
    since,
  }));
  const podless = [...incident.shares.keys()].flatMap((node) =>
    [...node.podless.values()].filter((episode) => episode.incident === incident),
  );
  const saved: SavedIncident = { ...pickSaved(incident), findings, podless: podless.map(saveEpisode) };
  return {
    id: incident.id,
    mergedInto: null,
    incident: viewOf(state, incident),
    activity: activityOf(incident),
    saved,
  };
}

function aliasRecord(state: State, id: string): IncidentRecord[] {
  const incident = state.incidentsById.get(id);
  if (!incident || incident.id === id) return [];
  const bare = { ...viewOf(state, incident), nodes: [], pods: [], evidence: [], remedy: [], timeline: [] };
  return [{ id, mergedInto: incident.id, incident: bare, activity: [], saved: null }];
}

function memberRecord(episode: Episode, isRetired: boolean): MemberRecord[] {
  const { key, incident, pod } = episode;
  return incident && pod
    ? [{ key, incidentId: incident.id, member: memberOf(episode, pod), saved: isRetired ? null : saveEpisode(episode) }]
    : [];
}

export function takeChanges(state: State): Changes {
  const { incidents, aliases, episodes, retired } = state.changed;
  state.changed = { incidents: new Set(), aliases: new Set(), episodes: new Set(), retired: new Set() };
  return {
    incidents: [
      ...[...incidents].map((incident) => incidentRecord(state, incident)),
      ...[...aliases].flatMap((id) => aliasRecord(state, id)),
    ],
    members: [...new Set([...episodes, ...retired])].flatMap((episode) => memberRecord(episode, retired.has(episode))),
    removedMembers: state.removedMembers.splice(0),
  };
}

function restoreEpisode(
  state: State,
  incident: LiveIncident,
  saved: SavedEpisode,
  pod: PodTrack | null,
  key?: string,
): void {
  const { lead: leadAt, node: nodeName, goneAt, ...fields } = structuredClone(saved);
  const lead = fields.strands[leadAt];
  if (!lead) return;
  const node = nodeNamed(state, nodeName);
  const episode = Object.assign(newEpisode(state, node, pod, lead), fields, { lead }, key === undefined ? {} : { key });
  state.serial = Math.max(state.serial, ...fields.strands.map(({ last }) => last.order));
  if (pod) {
    const slot = lead.operation === 'phase' ? 'regression' : 'episode';
    if ((pod[slot]?.startedAt ?? 0) <= episode.startedAt) pod[slot] = episode;
    Object.assign(pod, { node: nodeName || null, goneAt });
  } else {
    node.podless.set(lead.key, episode);
  }
  attach(state, incident, episode);
  if (episode.endedAt === null) node.stuck.add(episode);
  // Agents and the API get time to speak before anything is taken to have gone quiet.
  lookAgain(
    state,
    episode,
    episode.endedAt === null ? state.now + RESTART_GRACE_MS : episode.endedAt + REOPEN_WINDOW_MS,
  );
}

function restoreIncident(state: State, record: IncidentRecord, members: MemberRecord[]): void {
  const saved = record.saved as SavedIncident;
  const incident = blankIncident(record.id, saved, saved.createdAt);
  Object.assign(incident, pickSaved(saved), { published: true });
  addToIndexes(state, incident);
  for (const name of record.incident.nodes) shareOf(state, incident, nodeNamed(state, name));
  for (const { node: name, finding, since } of saved.findings) {
    const node = nodeNamed(state, name);
    const held = { finding, node, since, clearedAt: null, incident: null };
    node.findings.set(findingKey(finding), held);
    if (finding.cause !== AGENT_SILENT) node.reported.push(finding);
    attachFinding(state, incident, held);
  }
  for (const episode of saved.podless) restoreEpisode(state, incident, episode, null);
  for (const { key, member, saved: episode } of members) {
    if (episode) restoreEpisode(state, incident, episode as SavedEpisode, podFor(state, member), key);
  }
  Object.assign(incident, pickSaved(saved), { needsRecount: true });
  for (const { node: name, readiness, failures } of record.activity) {
    const node = nodeNamed(state, name);
    if (node.readiness.length < readiness.length)
      node.readiness = readiness.map((point) => ({ ...point, time: Date.parse(point.time) }));
    if (node.failureCounts.length < failures.length)
      node.failureCounts = failures.map((point) => ({ ...point, time: Date.parse(point.time) }));
  }
  state.unsettled.add(incident);
}

export function restore(state: State, { incidents, members }: Snapshot, now: number): void {
  state.now = now;
  const membersOf = new Map<string, MemberRecord[]>();
  for (const member of members) {
    const list = membersOf.get(member.incidentId);
    if (list) list.push(member);
    else membersOf.set(member.incidentId, [member]);
  }
  for (const record of incidents) {
    if (record.mergedInto === null && !state.incidentsById.has(record.id))
      restoreIncident(state, record, membersOf.get(record.id) ?? []);
  }
  for (const node of state.nodes.values()) trackReadiness(state, node);
  settle(state);
  state.changed.episodes.clear();
}
