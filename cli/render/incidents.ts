import type { Incident } from '../../core/model/incident.ts';
import { joined, plural } from '../../core/text.ts';
import { renderIncident } from './incident.ts';
import { blocks, section } from './layout.ts';
import { type Column, table } from './table.ts';
import { paint, type View } from './view.ts';
import { age } from './words.ts';

const SHOWN_IN_FULL = 3;
const RULE_WIDTH = 60;

export function incidentTable(view: View, incidents: readonly Incident[]): string[] {
  // Without headers a script reads it, and then the columns must not depend on the rows.
  const allOpen = view.headers && incidents.every(({ state }) => state === 'open');
  const columns: Column<Incident>[] = [
    { header: 'ID', value: ({ id }) => id },
    { header: 'SEVERITY', value: ({ severity }) => severity, state: true },
    { header: 'STATE', value: ({ state }) => state, state: true, wide: allOpen },
    { header: 'CAUSE', value: ({ cause }) => cause },
    { header: 'NODES', value: ({ nodes }) => (nodes.length > 1 ? nodes.length : (nodes[0] ?? null)), cut: true },
    { header: 'PODS', value: ({ podCount }) => podCount },
    { header: 'AGE', value: ({ firstSeen }) => age(view, firstSeen) },
    { header: 'SCOPE', value: ({ scope }) => scope, wide: true },
    { header: 'CONFIDENCE', value: ({ confidence }) => confidence, wide: true },
    { header: 'PLUGIN', value: ({ plugin }) => plugin, wide: true },
    { header: 'NETWORK', value: ({ network }) => network, wide: true },
    { header: 'ATTEMPTS', value: ({ attempts }) => attempts, wide: true },
    { header: 'SUMMARY', value: ({ summary }) => summary, cut: true, optional: true },
  ];
  return table(view, columns, incidents);
}

/** Long answers one after another, with a line between them. */
export function ruled(view: View, answers: string[][]): string[] {
  const rule = [paint(view, 'dim', '─'.repeat(Math.min(view.width, RULE_WIDTH)))];
  return blocks(...answers.flatMap((lines, index) => (index ? [rule, lines] : [lines])));
}

/** `2 critical, 1 warning`. */
export function severityCounts(counts: Record<Incident['severity'], number>): string {
  return joined((['critical', 'warning', 'info'] as const).map((name) => counts[name] && `${counts[name]} ${name}`));
}

function tally(incidents: readonly Incident[]): string {
  const counts = { critical: 0, warning: 0, info: 0, resolved: 0 };
  for (const { state, severity } of incidents) counts[state === 'open' ? severity : state]++;
  const kinds = joined([severityCounts(counts), counts.resolved && `${counts.resolved} resolved`]);
  return `${plural(incidents.length, 'incident')}: ${kinds}`;
}

/** The first few open incidents in full, and the rest as a table. `full` shows them all, with nothing left out. */
export function renderIncidents(view: View, incidents: readonly Incident[], full = false): string[] {
  if (!full && (view.wide || !view.headers)) return incidentTable(view, incidents);
  const leading = full ? incidents : incidents.filter(({ state }) => state === 'open').slice(0, SHOWN_IN_FULL);
  if (!leading.length) return incidentTable(view, incidents);
  const rest = full ? [] : incidents.filter((incident) => !leading.includes(incident));
  const answers = leading.map((incident) => renderIncident(view, incident, full));
  const others = section(view, plural(rest.length, 'more incident'), incidentTable(view, rest));
  return blocks(
    incidents.length > 1 ? [tally(incidents)] : [],
    ruled(view, rest.length ? [...answers, others] : answers),
  );
}
