import { type CauseReference, stepText } from '../../core/causes/reference.ts';
import { fixSection, headline } from '../render/advice.ts';
import { blocks, fields, paragraph } from '../render/layout.ts';
import { type Column, table } from '../render/table.ts';
import type { View } from '../render/view.ts';

const COLUMNS: Column<CauseReference>[] = [
  { header: 'ID', value: ({ id }) => id },
  { header: 'SEVERITY', value: ({ severity }) => severity, state: true },
  { header: 'SCOPE', value: ({ scope }) => scope, optional: true },
  { header: 'AREA', value: ({ area }) => area, wide: true },
  { header: 'MEANING', value: ({ title }) => title, cut: true },
];

export const renderCauses = (view: View, causes: CauseReference[]): string[] => table(view, COLUMNS, causes);

export function renderCause(
  view: View,
  { id, area, title, explanation, scope, severity, remedy }: CauseReference,
): string[] {
  return blocks(
    [
      ...headline(view, severity, `${title}.`),
      ...fields(view, [
        ['Cause', id],
        ['Area', area],
        ['Scope', scope],
      ]),
    ],
    explanation ? paragraph(view, explanation) : [],
    fixSection(
      view,
      remedy.map((step) => ({ ...step, text: stepText(step) })),
    ),
  );
}
