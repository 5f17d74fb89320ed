import type { LiveIncident, NodeTrack, Share, State, Verdict } from './state.ts';
import { recordNodeHistory } from './timeline.ts';
import { differ } from './verdict.ts';

export type Grouping = Pick<LiveIncident, 'cause' | 'family' | 'scope' | 'subject' | 'plugin' | 'network'>;

const ID_ALPHABET = 'bcdfghjkmnpqrstvwxz23456789';
const ID_LENGTH = 8;

function scopeKey({ family, scope, subject }: Pick<Grouping, 'family' | 'scope' | 'subject'>): string {
  return `${family}\n${scope}\n${subject}`;
}

function hashToId(text: string): string {
  let [high, low] = [0x811c9dc5, 0x1b873593];
  for (let at = 0; at < text.length; at++) {
    high = Math.imul(high ^ text.charCodeAt(at), 0x01000193);
    low = Math.imul(low ^ text.charCodeAt(at), 0x5bd1e995) ^ (low >>> 15);
  }
  const value = (high >>> 0) * 2 ** 20 + (low >>> 12);
  const digit = (place: number): string =>
    ID_ALPHABET.charAt(Math.floor(value / ID_ALPHABET.length ** place) % ID_ALPHABET.length);
  return Array.from({ length: ID_LENGTH }, (_, place) => digit(place)).join('');
}

/** The same files give the same ids; a live id also depends on the time, since history holds earlier ones. */
function newId(state: State, grouping: Grouping): string {
  const seed = `${scopeKey(grouping)} ${state.mode === 'live' ? state.now : ''}`;
  let id = hashToId(seed);
  while (state.incidentsById.has(id)) id = hashToId(`${seed} ${id}`);
  return id;
}

export function blankIncident(
  id: string,
  { cause, family, scope, subject, plugin, network }: Grouping,
  now: number,
): LiveIncident {
  return {
    id,
    mergedIds: [],
    cause,
    family,
    scope,
    subject,
    plugin,
    network,
    createdAt: now,
    openedAt: now,
    resolvedAt: null,
    confirmed: false,
    shares: new Map(),
    nodesVersion: 0,
    episodes: new Set(),
    stuck: new Set(),
    podless: new Set(),
    pods: new Map(),
    stuckPods: { starting: 0, stopping: 0 },
    attempts: 0,
    retiredPods: 0,
    findings: new Set(),
    pastFinding: null,
    base: { first: null, last: null, operations: [] },
    span: { first: null, last: null, operations: [] },
    needsRecount: false,
    latest: null,
    samples: [],
    timeline: [],
    heir: null,
    published: false,
    view: null,
  };
}

export function addToIndexes(state: State, incident: LiveIncident): void {
  const key = scopeKey(incident);
  state.incidents.add(incident);
  for (const id of [incident.id, ...incident.mergedIds]) state.incidentsById.set(id, incident);
  state.incidentsByScope.set(key, [...(state.incidentsByScope.get(key) ?? []), incident]);
}

/** "Only on this node" depends on the rest of the family. */
function forgetViews(family: Set<LiveIncident>): void {
  if (family.size <= 2) for (const member of family) member.view = null;
}

export function joinFamily(state: State, incident: LiveIncident): void {
  const family = state.openByFamily.get(incident.family) ?? new Set();
  if (family.has(incident)) return;
  state.openByFamily.set(incident.family, family.add(incident));
  forgetViews(family);
}

export function leaveFamily(state: State, incident: LiveIncident): void {
  const family = state.openByFamily.get(incident.family);
  if (!family?.delete(incident)) return;
  if (family.size === 0) state.openByFamily.delete(incident.family);
  forgetViews(family);
}

export function removeFromIndexes(state: State, incident: LiveIncident): void {
  const key = scopeKey(incident);
  const others = state.incidentsByScope.get(key)?.filter((other) => other !== incident) ?? [];
  if (others.length > 0) state.incidentsByScope.set(key, others);
  else state.incidentsByScope.delete(key);
  for (const id of [incident.id, ...incident.mergedIds]) state.incidentsById.delete(id);
  state.incidents.delete(incident);
  leaveFamily(state, incident);
}

export function compatible(
  one: Pick<Grouping, 'plugin' | 'network'>,
  other: Pick<Grouping, 'plugin' | 'network'>,
): boolean {
  return !differ(one.plugin, other.plugin) && !differ(one.network, other.network);
}

/** The incidents that something with this grouping could join, open ones first. */
export function candidatesFor(state: State, grouping: Grouping, node: NodeTrack): LiveIncident[] {
  const own = state.incidentsByScope.get(scopeKey(grouping)) ?? [];
  const wide = state.incidentsByScope.get(scopeKey({ family: grouping.family, scope: 'cluster', subject: '' })) ?? [];
  // A resolved cluster incident is reopened only by one of its own nodes.
  const reachable =
    grouping.scope === 'node' ? wide.filter((one) => one.resolvedAt === null || one.shares.has(node)) : [];
  return [...reachable, ...own].sort((a, b) => Number(a.resolvedAt !== null) - Number(b.resolvedAt !== null));
}

export function openIncident(state: State, grouping: Grouping | Verdict): LiveIncident {
  const incident = blankIncident(newId(state, grouping), grouping, state.now);
  addToIndexes(state, incident);
  if (state.mode === 'live') incident.timeline.push({ time: state.now, kind: 'opened', node: null, text: 'Opened.' });
  return incident;
}

export function shareOf(state: State, incident: LiveIncident, node: NodeTrack): Share {
  let share = incident.shares.get(node);
  if (!share) {
    share = { episodes: 0, stuck: 0, findings: 0 };
    incident.shares.set(node, share);
    incident.nodesVersion++;
    node.incidents.add(incident);
    recordNodeHistory(state, incident, node);
  }
  return share;
}

export function isActive(share: Share | undefined): boolean {
  return share !== undefined && share.stuck + share.findings > 0;
}
