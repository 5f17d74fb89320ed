/**
 * Finds the first of many phrases, by Wu and Manber's method: the last three characters under a window say how far it
 * may jump. With this many alternatives a regular expression tries every position, and takes ten times as long.
 */

/** The window's width, and so the shortest phrase. */
const WINDOW = 12;
const BLOCK = 3;
const TABLE_SIZE = 2 ** 15;

const blockEndingAt = (text: string, at: number): number =>
  ((text.charCodeAt(at - 2) << 10) ^ (text.charCodeAt(at - 1) << 5) ^ text.charCodeAt(at)) & (TABLE_SIZE - 1);

/** Gives where the first phrase at or after `from` starts, or -1. */
export type PhraseSearch = (text: string, from: number) => number;

export function createPhraseSearch(phrases: readonly string[]): PhraseSearch {
  const jumps = new Uint8Array(TABLE_SIZE).fill(WINDOW - BLOCK + 1);
  const byLastBlock = new Map<number, string[]>();
  for (const phrase of phrases) {
    if (phrase.length < WINDOW) throw new Error(`the phrase "${phrase}" is shorter than ${WINDOW} characters`);
    for (let at = BLOCK - 1; at < WINDOW; at += 1) {
      const block = blockEndingAt(phrase, at);
      jumps[block] = Math.min(jumps[block] ?? 0, WINDOW - 1 - at);
    }
    const last = blockEndingAt(phrase, WINDOW - 1);
    byLastBlock.set(last, [...(byLastBlock.get(last) ?? []), phrase]);
  }

  const startsAt = (text: string, start: number, block: number): boolean => {
    const first = text.charCodeAt(start);
    for (const phrase of byLastBlock.get(block) ?? []) {
      if (phrase.charCodeAt(0) === first && text.startsWith(phrase, start)) return true;
    }
    return false;
  };

  return (text, from) => {
    const { length } = text;
    for (let at = from + WINDOW - 1; at < length;) {
      const block = blockEndingAt(text, at);
      const jump = jumps[block] ?? 0;
      if (jump === 0 && startsAt(text, at - WINDOW + 1, block)) return at - WINDOW + 1;
      at += jump || 1;
    }
    return -1;
  };
}
