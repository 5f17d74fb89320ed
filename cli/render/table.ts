import { inert } from './inert.ts';
import { paint, toneOf, type View } from './view.ts';

export interface Column<Row> {
  header: string;
  value: (row: Row) => string | number | null;
  /** Only with `-o wide`. */
  wide?: boolean;
  /** May be cut to fit. Ids never are, since they get copied. */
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

const total = (widths: number[]): number => widths.reduce((sum, width) => sum + GAP.length + width, -GAP.length);

/** The last column gives way first, then the optional ones, and only then is anything else cut. */
function fit<Row>(all: Sized<Row>[], room: number): Sized<Row>[] {
  const columns = [...all];
  const needed = (column: Sized<Row>): number =>
    column.cut && column === all.at(-1) ? Math.min(column.width, MIN_CUT_WIDTH) : column.width;
  while (total(columns.map(needed)) > room) {
    const index = columns.findLastIndex((column) => column.optional);
    if (index === -1) break;
    columns.splice(index, 1);
  }
  for (const floor of [MIN_CUT_WIDTH, MIN_CUT_WIDTH / 2]) {
    for (const column of columns.filter(({ cut }) => cut).reverse()) {
      const excess = total(columns.map(({ width }) => width)) - room;
      column.width -= Math.max(0, Math.min(excess, column.width - floor));
    }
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
