import { shorten } from '../text.ts';
import type { Happening, LiveIncident, NodeTrack, State } from './state.ts';
import { MINUTE } from './time.ts';

const MAX_ENTRIES = 200;
/** A full timeline keeps how the incident began, and loses from the middle. */
const KEPT_AT_START = 60;
const MAX_ENTRY_LENGTH = 600;
const LOOK_BACK_MS = 15 * MINUTE;

export function record(state: State, incident: LiveIncident, happening: Happening): void {
  const { timeline } = incident;
  timeline.push({ ...happening, text: shorten(happening.text, MAX_ENTRY_LENGTH) });
  if (timeline.length > MAX_ENTRIES) {
    // Decisions are an audit trail, so all else goes before them.
    const spare = timeline.findIndex(
      ({ kind }, at) => at >= KEPT_AT_START && kind !== 'action' && kind !== 'notification',
    );
    timeline.splice(spare === -1 ? KEPT_AT_START : spare, 1);
  }
  state.unsettled.add(incident);
}

export function recordOnce(state: State, incident: LiveIncident, happening: Happening): void {
  const text = shorten(happening.text, MAX_ENTRY_LENGTH);
  const same = (entry: Happening): boolean =>
    entry.kind === happening.kind &&
    entry.time === happening.time &&
    entry.node === happening.node &&
    entry.text === text;
  if (!incident.timeline.some(same)) record(state, incident, happening);
}

/** Brings in what led up to a node's trouble. A drain counts for as long as the node is cordoned. */
export function recordNodeHistory(state: State, incident: LiveIncident, node: NodeTrack): void {
  const cordon = node.api?.cordoned ? node.history.findLast(({ kind }) => kind === 'drain') : undefined;
  for (const entry of node.history) {
    const recent = state.mode !== 'live' || entry.time === null || entry.time >= state.now - LOOK_BACK_MS;
    if (recent || entry === cordon) recordOnce(state, incident, entry);
  }
}
