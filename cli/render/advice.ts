import type { RemedyStep } from '../../core/model/cause.ts';
import { commandLine, paragraph, section } from './layout.ts';
import { toneOf, type View } from './view.ts';

/** The line that opens an answer: a state in capitals, then one sentence. */
export function headline(view: View, state: string, sentence: string): string[] {
  return paragraph(view, sentence, { lead: `${state.toUpperCase()}  `, leadTone: toneOf(state), tone: 'bold' });
}

export function fixSection(view: View, remedy: readonly RemedyStep[]): string[] {
  const steps = remedy.flatMap(({ text, command }, index) => [
    ...paragraph(view, text, { lead: `  ${index + 1}. ` }),
    ...(command ? [commandLine(view, command, '     ')] : []),
  ]);
  return section(view, 'Fix', steps);
}
