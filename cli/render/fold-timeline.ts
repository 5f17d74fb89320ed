import type { TimelineEntry } from '../../core/model/incident.ts';
import { plural } from '../../core/text.ts';

/** What entries in a row must share to become one line, and what the others are then called. */
function likeness({ kind, node, text }: TimelineEntry): { key: string; noun: string } {
  if (kind === 'failure') return { key: kind, noun: 'more failure' };
  const outcome = kind === 'recovered' ? /^\S+\/\S+ (.+)/.exec(text)?.[1] : undefined;
  if (outcome !== undefined) return { key: `${kind} ${outcome}`, noun: 'more pod' };
  const words = text.split(' ').map((word) => (word.replace(/[.,:]$/, '') === node ? '' : word));
  return { key: `${kind} ${words.join(' ')}`, noun: 'more node' };
}

/** Where the same thing happens to one pod or node after another, the first stands for the rest. */
export function foldTimeline(timeline: readonly TimelineEntry[]): TimelineEntry[] {
  const runs: Array<{ first: TimelineEntry; key: string; noun: string; nodes: Array<string | null> }> = [];
  for (const entry of timeline) {
    const { key, noun } = likeness(entry);
    const run = runs.at(-1);
    const happenedAgain = noun === 'more node' && run?.nodes.includes(entry.node);
    if (run?.key === key && !happenedAgain) run.nodes.push(entry.node);
    else runs.push({ first: entry, key, noun, nodes: [entry.node] });
  }
  return runs.map(({ first, noun, nodes }) =>
    nodes.length > 1 ? { ...first, text: `${first.text} (and ${plural(nodes.length - 1, noun)})` } : first,
  );
}
