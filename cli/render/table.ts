import { inert } from './inert.ts';
import { paint, toneOf, type View } from './view.ts';

export interface Column<Row> {
  header: string;
  value: (row: Row) => string | number | null;
  /** Only with `-o wide`. */
  wide?: boolean;
  /** Free text, which may be cut to fit. Names and ids never are, since they get copied. */
  cut?: boolean;
  /** Left out when the terminal is too narrow; the rightmost goes first. */
  optional?: boolean;
  /** Holds the name of a state, and takes its colour. */
  state?: boolean;
}

interface Sized<Row> extends Column<Row> {
  cells: string[];
  width: number;
}

const GAP = '  ';
const MIN_CUT_WIDTH = 24;

const narrowest = <Row>({ cut, width }: Sized<Row>): number => (cut ? Math.min(width, MIN_CUT_WIDTH) : width);

const total = (widths: number[]): number => widths.reduce((sum, width) => sum + GAP.length + width, -GAP.length);

function fit<Row>(all: Sized<Row>[], room: number): Sized<Row>[] {
  const columns = [...all];
  while (total(columns.map(narrowest)) > room) {
    const index = columns.findLastIndex((column) => column.optional);
    if (index === -1) break;
    columns.splice(index, 1);
  }
  for (let excess = total(columns.map(({ width }) => width)) - room; excess > 0; excess--) {
    const [widest] = columns
      .filter(({ cut, width }) => cut && width > MIN_CUT_WIDTH / 2)
      .sort((a, b) => b.width - a.width);
    if (!widest) break;
    widest.width--;
  }
  return columns;
}

const clip = (text: string, width: number): string =>
  text.length > width ? `${text.slice(0, width - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;

/** An empty cell shows `-`, so that `awk` still counts the columns right. `-o wide` shows everything, uncut. */
export function table<Row>(view: View, all: readonly Column<Row>[], rows: readonly Row[], indent = ''): string[] {
  if (!rows.length) return [];
  const sized = all
    .filter((column) => view.wide || !column.wide)
    .map((column) => {
      const values = rows.map((row) => inert(String(column.value(row) ?? '')) || '-');
      const cells = view.headers ? [column.header, ...values] : values;
      return { ...column, cells, width: cells.reduce((widest, cell) => Math.max(widest, cell.length), 0) };
    });
  const columns = view.wide ? sized : fit(sized, view.width - indent.length);
  return Array.from({ length: rows.length + Number(view.headers) }, (_, line) => {
    const cells = columns.map(({ cells, width, state }) => {
      const text = clip(cells[line] ?? '', width);
      return paint(view, state ? toneOf(text) : undefined, text) + ' '.repeat(width - text.length);
    });
    return indent + cells.join(GAP).trimEnd();
  });
}
