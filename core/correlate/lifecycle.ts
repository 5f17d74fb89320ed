import { release } from './episodes.ts';
import { leaveFamily } from './incidents.ts';
import { detach, spanOf, widen } from './membership.ts';
import { absorb, dissolve, mergeWithPeers } from './merge.ts';
import type { Episode, LiveIncident, State } from './state.ts';
import { REOPEN_WINDOW_MS } from './time.ts';
import { record } from './timeline.ts';

/** Above this, pods that ended long ago are kept as a number, so an incident that never closes stays bounded. */
const ENDED_EPISODES_KEPT = 1000;

/** Handles an incident that all its episodes have left; true if it is no more. */
function settleEmptied(state: State, incident: LiveIncident): boolean {
  if (incident.episodes.size + incident.findings.size + incident.retiredPods > 0) return false;
  const { heir } = incident;
  // What a node has shown is not refined by a pod that says nothing more.
  const isRefined = heir && state.incidents.has(heir) && !(incident.pastFinding && heir.cause === 'unknown');
  if (isRefined) absorb(state, heir, incident);
  else if (!incident.published && !incident.pastFinding) dissolve(state, incident);
  return !state.incidents.has(incident);
}

function settleState(state: State, incident: LiveIncident): void {
  // Text is about the past, where a failure stays worth reporting after it has ended.
  const isOpen = incident.stuck.size + incident.findings.size > 0 || state.mode === 'past';
  if (isOpen === (incident.resolvedAt === null)) return;
  incident.resolvedAt = isOpen ? null : state.now;
  incident.nodesVersion++;
  if (isOpen) incident.openedAt = state.now;
  else leaveFamily(state, incident);
  const [kind, text] = isOpen ? (['reopened', 'The fault is back.'] as const) : (['resolved', 'Resolved.'] as const);
  record(state, incident, { time: state.now, kind, node: null, text });
}

/** Opens, resolves and merges the incidents that an input has touched. */
export function settle(state: State, merging = state.mode === 'live'): void {
  for (const incident of state.unsettled) {
    if (!state.incidents.has(incident) || settleEmptied(state, incident)) {
      state.unsettled.delete(incident);
      continue;
    }
    settleState(state, incident);
    state.unsettled.delete(incident);
    incident.heir = null;
    incident.view = null;
    if (state.mode === 'live') state.changed.incidents.add(incident);
    if (merging && incident.resolvedAt === null) mergeWithPeers(state, incident);
  }
}

export function retire(state: State, episode: Episode): void {
  const { incident, pod, endedAt } = episode;
  if (!incident || endedAt === null || state.now < endedAt + REOPEN_WINDOW_MS) return;
  if (incident.resolvedAt !== null || incident.episodes.size - incident.stuck.size <= ENDED_EPISODES_KEPT) return;
  const { needsRecount } = incident;
  widen(incident.base, spanOf(episode));
  detach(state, episode);
  incident.needsRecount = needsRecount;
  incident.attempts += episode.attempts;
  if (pod && !incident.pods.has(pod)) incident.retiredPods++;
  // Its row in the store stays with the incident, but is not brought back by a restart.
  episode.incident = incident;
  if (pod) state.changed.retired.add(episode);
  release(state, episode);
}

/** Drops incidents that can no longer reopen. The store has them. */
export function forgetOldIncidents(state: State): void {
  for (const incident of state.incidents) {
    const isOld = incident.resolvedAt !== null && incident.resolvedAt + REOPEN_WINDOW_MS < state.now;
    if (!isOld || state.changed.incidents.has(incident)) continue;
    for (const episode of incident.episodes) {
      episode.incident = null;
      release(state, episode);
    }
    dissolve(state, incident);
  }
}
