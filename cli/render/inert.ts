/** What a terminal acts on or hides: C0 and C1 controls, DEL, line separators, and invisible or direction marks. */
const ACTIVE = /[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff]/gu;

const NAMED: Record<string, string> = { '\t': ' ', '\n': '\\n', '\r': '\\r' };

const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that a terminal shows and never obeys. Controls are spelt out, so that the reader sees that they were there. */
export function inert(text: string): string {
  return text.replace(ACTIVE, (character) => NAMED[character] ?? unicodeEscape(character));
}

/** For text whose line breaks mean something, such as a diff. */
export function inertLines(text: string): string[] {
  return text.trimEnd().split(/\r?\n/).map(inert);
}

export function isInert(text: string): boolean {
  return text.search(ACTIVE) === -1;
}

/** For JSON or YAML that has such characters only inside double quotes; the values stay the same. */
export function inertDocument(document: string): string {
  return document.replace(ACTIVE, (character) => (character === '\n' ? character : unicodeEscape(character)));
}
