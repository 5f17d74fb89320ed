import type { JSX } from 'preact';
import type { Incident } from '../../../core/model/incident.ts';
import { incidentLink } from '../route.ts';
import { counted } from '../words.ts';
import { When } from './blocks.tsx';
import { Mark, toneOf } from './mark.tsx';

const MAX_SHOWN = 100;

export function stateOf({ state, severity }: Incident): string {
  return state === 'open' ? severity : state;
}

function Card({ incident }: { incident: Incident }): JSX.Element {
  const { id, summary, cause, confidence, comparison, podCount, error, resolvedAt, firstSeen, silencedBy } = incident;
  const notes = [
    confidence !== 'unknown' && confidence,
    podCount > 0 && counted(podCount, 'pod'),
    comparison,
    silencedBy && 'silenced',
  ];
  return (
    <a class={`card ${toneOf(stateOf(incident))}`} href={incidentLink(id)}>
      <span class="line">
        <Mark state={stateOf(incident)} />
        <code>{cause}</code>
        <span class="dim end">
          <When time={resolvedAt ?? firstSeen} />
        </span>
      </span>
      <strong>{summary}</strong>
      {resolvedAt === null && <span class="error">{error}</span>}
      <span class="dim">{notes.filter(Boolean).join(' · ')}</span>
    </a>
  );
}

export function IncidentList({ incidents }: { incidents: Incident[] }): JSX.Element {
  return (
    <ul class="cards">
      {incidents.slice(0, MAX_SHOWN).map((incident) => (
        <li key={incident.id}>
          <Card incident={incident} />
        </li>
      ))}
      {incidents.length > MAX_SHOWN && (
        <li class="dim">and {incidents.length - MAX_SHOWN} more; search to find them</li>
      )}
    </ul>
  );
}
