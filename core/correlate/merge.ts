import { attachFinding } from './findings.ts';
import { addToIndexes, compatible, joinFamily, removeFromIndexes, shareOf } from './incidents.ts';
import { addSample, attach, detach, widen } from './membership.ts';
import type { LiveIncident, State } from './state.ts';
import { record, recordOnce } from './timeline.ts';

const NODES_FOR_CLUSTER = 3;
const MAX_MERGED_IDS = 1000;

export function dissolve(state: State, incident: LiveIncident): void {
  removeFromIndexes(state, incident);
  for (const node of incident.shares.keys()) node.incidents.delete(incident);
  state.unsettled.delete(incident);
  state.changed.incidents.delete(incident);
}

/** The oldest id wins, and the others still lead here. */
function inheritIds(state: State, heir: LiveIncident, other: LiveIncident): void {
  const takesId = other.createdAt < heir.createdAt || (other.published && !heir.published);
  const [winner, loser] = takesId ? [other, heir] : [heir, other];
  const mergedIds = [...heir.mergedIds, ...other.mergedIds, ...(loser.published ? [loser.id] : [])];
  const { id, createdAt } = winner;
  const published = heir.published || other.published;
  if (state.mode === 'live') {
    if (takesId) for (const episode of heir.episodes) if (episode.pod) state.changed.episodes.add(episode);
    const moved = takesId ? mergedIds : mergedIds.slice(heir.mergedIds.length);
    for (const alias of moved) state.changed.aliases.add(alias);
  }
  removeFromIndexes(state, heir);
  Object.assign(heir, { id, createdAt, mergedIds: mergedIds.slice(-MAX_MERGED_IDS), published });
  addToIndexes(state, heir);
  if (other.resolvedAt === null) heir.openedAt = Math.min(heir.openedAt, other.openedAt);
}

function inheritStory(state: State, heir: LiveIncident, other: LiveIncident): void {
  const opened = heir.timeline.find(({ kind }) => kind === 'opened');
  if (opened) opened.time = heir.createdAt;
  const sameCause = heir.family === other.family;
  for (const entry of other.timeline) {
    if (entry.kind !== 'opened' && (sameCause || entry.kind !== 'failure')) recordOnce(state, heir, entry);
  }
  if (!sameCause) return;
  for (const sample of other.samples) addSample(heir, sample.kind, sample);
  for (const span of [heir.base, heir.span]) widen(span, other.base);
  heir.confirmed ||= other.confirmed;
  heir.pastFinding ??= other.pastFinding;
  heir.plugin ??= other.plugin;
  heir.network ??= other.network;
}

export function absorb(state: State, heir: LiveIncident, other: LiveIncident): void {
  const nodes = heir.family === other.family ? [...other.shares.keys()] : [];
  for (const episode of [...other.episodes]) {
    detach(state, episode);
    attach(state, heir, episode);
  }
  for (const held of other.findings) attachFinding(state, heir, held);
  for (const node of nodes) shareOf(state, heir, node);
  heir.attempts += other.attempts;
  heir.retiredPods += other.retiredPods;
  dissolve(state, other);
  inheritIds(state, heir, other);
  inheritStory(state, heir, other);
  heir.nodesVersion++;
  // The heir may have taken the other's id, under which its own version says nothing.
  state.summariesVersion++;
  state.unsettled.add(heir);
}

function peersOf(state: State, incident: LiveIncident): LiveIncident[] {
  const peers = [incident];
  for (const other of state.openByFamily.get(incident.family) ?? []) {
    if (other !== incident && peers.every((peer) => compatible(peer, other))) peers.push(other);
  }
  return peers;
}

/** Three or more open node incidents of one family become one of the cluster. */
export function mergeWithPeers(state: State, incident: LiveIncident): void {
  const onKnownNode = incident.scope === 'node' && [...incident.shares.keys()].some(({ name }) => name !== '');
  if (incident.scope !== 'cluster' && !onKnownNode) return;
  joinFamily(state, incident);
  const peers = peersOf(state, incident);
  if (peers.length === 1) return;
  const cluster = peers.find(({ scope }) => scope === 'cluster');
  const nodes = new Set(cluster ? [] : peers.flatMap((peer) => [...peer.shares.keys()]));
  if (!cluster && nodes.size < NODES_FOR_CLUSTER) return;
  const heir = cluster ?? incident;
  if (!cluster) {
    removeFromIndexes(state, heir);
    Object.assign(heir, { scope: 'cluster', subject: '' });
    addToIndexes(state, heir);
    const text = `The same cause on ${nodes.size} nodes: now one incident of the cluster.`;
    if (state.mode === 'live') record(state, heir, { time: state.now, kind: 'merged', node: null, text });
  }
  for (const peer of peers) if (peer !== heir) absorb(state, heir, peer);
}
