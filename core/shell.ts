const PLAIN = /^[\w@%+:,./][\w@%+:,./=-]*$/;
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/**
 * One inert shell word, for a command that a person will paste. Quotes stop neither a terminal from obeying a control
 * character nor a program from reading a leading dash as a flag, so the first becomes U+FFFD and the second gets `./`.
 */
export function shellQuote(text: string): string {
  const word = (text.startsWith('-') ? `./${text}` : text).replace(UNPRINTABLE, '\uFFFD');
  return PLAIN.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
