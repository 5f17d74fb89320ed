import { shorten } from '../text.ts';

/** The longest innermost error that is judged and shown. */
export const MAX_ERROR_LENGTH = 2048;

const LEADING = /^[ :;,.)"']{1,12}/;

// Log keys after the error's closing quote, and the plugin's own input, which Multus echoes and which may hold secrets.
const TRAILER =
  /" (?:pod[A-Za-z]{0,12}|file|id|name|node|containerID|sandboxID|networkType|component|logger|stream|interval)=|",\s?"(?!err)\w{1,30}":|'?:? StdinData: |; Skipping pod|, failed to clean/;

const OPENERS: Record<string, string> = { ']': '[', '}': '{', ')': '(' };

const count = (text: string, character: string): number => text.split(character).length - 1;

/** Whether the last character was left by a layer whose opening half has been taken off. */
function endsInLeftover(text: string): boolean {
  const last = text.at(-1) ?? '';
  if (last === '"' || last === "'")
    return count(text, last) % 2 === 1 || (/[ "']["']$/.test(text.slice(-2)) && !/ (?:""|'')$/.test(text.slice(-3)));
  const opener = OPENERS[last];
  if (opener !== undefined) return count(text, last) > count(text, opener);
  return last === ' ' || last === ',' || last === ':' || last === ';';
}

/** Cuts what the layers and the log line left around the innermost error. */
export function trimError(inside: string): string {
  const end = inside.search(TRAILER);
  let error = shorten((end === -1 ? inside : inside.slice(0, end)).replace(LEADING, ''), MAX_ERROR_LENGTH);
  for (let left = 32; left > 0 && endsInLeftover(error); left -= 1) error = error.slice(0, -1);
  // containerd appends the name of its error class, which is nearly always this one.
  return error.endsWith(': unknown') ? error.slice(0, -': unknown'.length) : error;
}
