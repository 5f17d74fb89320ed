import type { Incident } from '../../core/model/incident.ts';
import { renderIncident } from './incident.ts';
import { incidentTable } from './incidents.ts';
import { paragraph } from './layout.ts';
import { toneOf, type View } from './view.ts';
import { clock } from './words.ts';

/** More new incidents than this at once get a line each, like any other change. */
const NEW_IN_FULL = 3;

/** What counts as a change. Attempts and times move all along. */
export function incidentGist({
  id,
  state,
  severity,
  cause,
  confidence,
  nodes,
  podCount,
  silencedBy,
}: Incident): string {
  return JSON.stringify([id, state, severity, cause, confidence, nodes.length, podCount, silencedBy]);
}

function changeLines(view: View, { id, state, severity, cause, summary }: Incident): string[] {
  const word = state === 'open' ? severity : state;
  const lead = `${clock(view.now).slice(11)} ${word.toUpperCase().padEnd(9)}`;
  return paragraph(view, `${id} ${cause}: ${summary}`, { lead, leadTone: toneOf(word) });
}

/** A new incident in full, and a line for each that has changed. */
export function renderIncidentNews(view: View, incidents: readonly Incident[], before: readonly Incident[]): string[] {
  const gists = new Map(before.map((incident) => [incident.id, incidentGist(incident)]));
  const changed = incidents.filter((incident) => gists.get(incident.id) !== incidentGist(incident));
  if (view.wide || !view.headers) return incidentTable({ ...view, headers: view.headers && !before.length }, changed);
  const fresh = changed.filter(({ id, state }) => state === 'open' && !gists.has(id)).slice(0, NEW_IN_FULL);
  return changed.flatMap((incident) =>
    fresh.includes(incident) ? ['', ...renderIncident(view, incident, false), ''] : changeLines(view, incident),
  );
}
