import { inert, inertLines } from './inert.ts';
import { paint, type Tone, type View } from './view.ts';

/** Longer lines are hard to read, however wide the terminal is. */
const MAX_PROSE_WIDTH = 120;

/** Breaks at spaces only, so that a path or an id can still be copied. */
function wrap(line: string, width: number): string[] {
  if (line.length <= width) return [line];
  const lines: string[] = [];
  let current: string | undefined;
  for (const word of line.split(' ')) {
    if (current === undefined) current = word;
    else if (current.length + 1 + word.length <= width) current += ` ${word}`;
    else {
      lines.push(current);
      current = word;
    }
  }
  return [...lines, current ?? ''];
}

export interface Hanging {
  /** Opens the first line; the others are indented by its length. */
  lead?: string;
  leadTone?: Tone;
  tone?: Tone;
}

/** Any text, made inert and wrapped. */
export function paragraph(view: View, text: string, { lead = '', leadTone, tone }: Hanging = {}): string[] {
  const opening = inert(lead);
  const width = view.width === Infinity ? Infinity : Math.min(view.width, MAX_PROSE_WIDTH) - opening.length;
  return inertLines(text)
    .flatMap((line) => wrap(line, width))
    .map(
      (line, index) => (index ? ' '.repeat(opening.length) : paint(view, leadTone, opening)) + paint(view, tone, line),
    );
}

export type Field = readonly [label: string, text: string | null | undefined, tone?: Tone];

/** Labels and values in two columns. A field with no text is left out. */
export function fields(view: View, all: readonly Field[], indent = '  '): string[] {
  const shown = all.filter(([, text]) => text);
  const width = Math.max(0, ...shown.map(([label]) => label.length)) + 2;
  return shown.flatMap(([label, text, tone]) =>
    paragraph(view, text ?? '', { lead: indent + label.padEnd(width), leadTone: 'dim', tone }),
  );
}

/** Nothing at all when there are no lines. */
export function section(view: View, title: string, lines: string[]): string[] {
  return lines.length ? [paint(view, 'bold', inert(title)), ...lines] : [];
}

/** A line to copy: never wrapped or cut. */
export function commandLine(view: View, command: string, indent: string): string {
  return indent + paint(view, 'cyan', inert(command));
}

/** Joins the blocks that have lines, with an empty line between them. */
export function blocks(...all: string[][]): string[] {
  return all.filter((lines) => lines.length).flatMap((lines, index) => (index ? ['', ...lines] : lines));
}
