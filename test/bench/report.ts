/** `atMost`, `atLeast` or both; a figure with neither is shown for information. */
export interface Figure {
  unit?: string;
  atMost?: number;
  atLeast?: number;
  note?: string;
}

export const misses: string[] = [];

const format = (value: number, unit = '') =>
  `${value.toLocaleString('en-US', Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 })} ${unit}`.trim();

export const heading = (text: string) => console.log(`\n${text}`);

/** Prints one figure, with its target and HIT or MISS if it has one. */
export function figure(name: string, value: number, { unit, atMost, atLeast, note }: Figure = {}) {
  const bounds = [
    ...(atLeast === undefined ? [] : [`at least ${format(atLeast)}`]),
    ...(atMost === undefined ? [] : [`at most ${format(atMost)}`]),
  ];
  const isHit = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const target = atLeast === atMost ? `exactly ${format(atMost ?? 0)}` : bounds.join(', ');
  const verdict = bounds.length === 0 ? '' : `${isHit ? 'HIT ' : 'MISS'}  ${target}`;
  if (bounds.length > 0 && !isHit) misses.push(name);
  const line = `  ${name.padEnd(58)} ${format(value, unit).padStart(14)}  ${verdict}`.trimEnd();
  console.log(note ? `${line}  (${note})` : line);
}

export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];

export const median = (values: number[]) => percentile(values, 0.5);
