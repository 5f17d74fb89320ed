import { checksOf } from '../../core/correlate/view/checks.ts';
import type { NodeDetail } from '../../core/model/api.ts';
import type { Source } from '../../core/model/facts.ts';
import { paragraph } from './layout.ts';
import { toneOf, type View } from './view.ts';

const LABEL_WIDTH = 14;
const STATE_WIDTH = 9;

export const dataOf = <T>(source: Source<T> | undefined): T | undefined =>
  source?.status === 'ok' ? source.data : undefined;

export function checkLines(view: View, node: NodeDetail): string[] {
  return checksOf(node).flatMap(({ label, state, text }) => {
    const lead = `  ${state.padEnd(STATE_WIDTH)}${label.padEnd(LABEL_WIDTH)}`;
    return paragraph(view, text, { lead, leadTone: toneOf(state) ?? 'dim' });
  });
}
