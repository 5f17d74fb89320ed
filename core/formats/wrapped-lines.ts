/** Puts a line back together that a terminal, a mail program or a newline in its error broke into several. */
import { AGE } from './ages.ts';
import { findMarker } from './markers.ts';

const RECORD_START = new RegExp(
  String.raw`^\s*(?:[IWEF]\d{4} \d\d:|\S{2,5} +\d\d? \d\d:\d\d:\d\d|\[?\d{4}-\d\d-\d\d[T ]\d\d:|time="|level=|[A-Z]{4}\[|\{"|(?:Warning|Normal)\s+[A-Z]|(?:[a-z0-9-]+\s+)?${AGE}\s+(?:\(x|Warning|Normal|\d)|ns/\S+ pod/|(?:Name|Events):(?:\s|$)|\S+\s+(?:\S+\s+)?\d+/\d+\s+[A-Z])`,
);
const SYSLOG_PREFIX = /^\S{2,5} +\d\d? \d\d:\d\d:\d\d \S+ \S+: /;
const OUTER_WORDS =
  /Failed (?:to )?create pod sandbox|FailedCreatePodSandBox|error killing pod|\.go:\d+\] | level=\w+ msg=/;

const MIN_WIDTH = 40;
const MAX_WIDTH = 500;

/** Whether `line` may belong to the record that `first` begins. */
export function mayContinue(first: string, line: string): boolean {
  if (line.trim() === '' || first.endsWith('=<')) return false;
  if (!RECORD_START.test(line)) return true;
  // Syslog heads each line of an error that has newlines.
  const prefix = SYSLOG_PREFIX.exec(line)?.[0];
  return prefix !== undefined && first.startsWith(prefix) && !RECORD_START.test(line.slice(prefix.length));
}

export function beginsRecord(line: string): boolean {
  return RECORD_START.test(line) || OUTER_WORDS.test(line) || findMarker(line) !== null;
}

function isAnother(first: string, line: string): boolean {
  const outer = OUTER_WORDS.exec(line)?.[0];
  return line.startsWith(first.slice(0, 14)) || (outer !== undefined && first.includes(outer));
}

/** How many lines a terminal made of the first: all but the last are as wide as it, less a space that was trimmed. */
function hardWrapped(lines: string[]): { count: number; text: string } | null {
  const [first = '', second = ''] = lines;
  const width = Math.max(first.length, second.length);
  const isFull = (line: string | undefined): boolean =>
    line !== undefined && line.length >= width - 1 && line.length <= width;
  if (width < MIN_WIDTH || width > MAX_WIDTH || !isFull(first) || !isFull(second) || isAnother(first, second))
    return null;
  let count = 2;
  while (isFull(lines[count - 1]) && (lines[count]?.length ?? Infinity) <= width) count += 1;
  const pieces = lines.slice(0, count);
  return { count, text: pieces.map((piece, index) => (index < count - 1 ? piece.padEnd(width) : piece)).join('') };
}

const isUnfinished = (text: string): boolean =>
  /[:=,[(\\]\s*$/.test(text.slice(-20)) || text.replaceAll('\\"', '').split('"').length % 2 === 0;

/** A sentence, a prompt, a key or a header starts something new. */
const STARTS_ANEW =
  /^(?:\s*(?:[$#*}\]]|- |"?\w[\w ]{0,30}"?:(?:\s\s|\s*$| ["'\d{[]))|[A-Z][a-z']* (?!the agent)|[A-Z][a-z]+\W*$|[A-Z]{3,}\s)/;

/** The rest of a wrapped line is no wider than its start, and an error's own lines do not read like a new thought. */
function softWrapped(lines: string[]): string[] {
  const [first = '', ...rest] = lines;
  const prefix = SYSLOG_PREFIX.exec(first)?.[0];
  const pieces = [first];
  for (const line of rest) {
    const piece = prefix !== undefined && line.startsWith(prefix) ? line.slice(prefix.length) : line;
    const sofar = pieces.join(' ');
    if (isAnother(first, piece) || (OUTER_WORDS.test(piece) && findMarker(sofar) !== null)) break;
    if (STARTS_ANEW.test(piece) && !isUnfinished(sofar) && !/^[A-Z]\w* [^.]*(?:: |\\")/.test(piece)) break;
    pieces.push(piece);
  }
  return pieces;
}

/**
 * Joins the first of `lines` with those that continue it, and says how many it took.
 * Where the layout leaves it open, the reading in which `namesCause` finds a cause wins, and then the shorter.
 */
export function joinWrapped(lines: string[], namesCause: (text: string) => boolean): { count: number; text: string } {
  const [first = ''] = lines;
  const alone = { count: 1, text: first };
  if (lines.length === 1) return alone;
  const hard = hardWrapped(lines);
  const pieces = softWrapped(lines);
  const soft = {
    count: pieces.length,
    text: pieces.map((piece, index) => (index ? piece.trim() : piece.trimEnd())).join(' '),
  };
  // Lines of one width that all end between words were filled by a program that wraps words.
  if (hard && (namesCause(hard.text) || !namesCause(soft.text)))
    return findMarker(hard.text) || namesCause(hard.text) ? hard : alone;
  if (soft.count === 1 || findMarker(soft.text + pieces.join('')) === null) return alone;
  const isCut = isUnfinished(first) || first.length < 130 || /^\s/.test(pieces[1] ?? '');
  if (!isCut && namesCause(first)) return alone;
  const glued = { count: soft.count, text: pieces.join('') };
  return first.length <= MAX_WIDTH && !namesCause(soft.text) && namesCause(glued.text) ? glued : soft;
}
