const UNITS: Array<[name: string, seconds: number]> = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
];

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

export function ago(time: string | number): string {
  const seconds = Math.max(0, (Date.now() - new Date(time).getTime()) / 1000);
  const [name, size] = UNITS.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  return `${Math.floor(seconds / size)} ${name} ago`;
}

/** Local time, with the date only when it is not today's. */
export function clock(time: string | number): string {
  const date = new Date(time);
  const day =
    date.toDateString() === new Date().toDateString()
      ? ''
      : `${date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })} `;
  return day + date.toLocaleTimeString(undefined, { hourCycle: 'h23' });
}

export function podName({ namespace, name }: { namespace: string | null; name: string }): string {
  return namespace === null ? name : `${namespace}/${name}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Whether every word of the search is in one of the texts. */
export function matches(search: string, texts: Array<string | null>): boolean {
  const all = texts.join(' ').toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}
