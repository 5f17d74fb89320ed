// A Windows path comes first, so that the `\n` of `C:\k\net` is not read as a line break.
const ESCAPE = /(?<![\w\\])[A-Za-z]:(?:\\+[\w.$-]+)+|\\+(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[^\\]|$)/g;
// eslint-disable-next-line no-control-regex -- colour codes are what it removes
const COLOUR = /\x1b\[[0-9;]{0,20}m/g;
const TRAILING_COLUMNS = /(?: {3}|\t)(?:\d[\dsmhd]{0,8}[smhd]|<unknown>|<invalid>)\s+\d+\s+\S+\.[0-9a-f]{16}\s*$/;
const UNTIDY = /[\p{Cc}“”‘’\u00a0]| {2}|&quot;/u;

function decode(whole: string, code: string | undefined): string {
  if (code === undefined) return whole.replace(/\\+/g, '\\');
  if (code.length > 1) return String.fromCharCode(parseInt(code.slice(1), 16));
  if (code === 'n' || code === 'r') return '\n';
  return code === 't' ? '\t' : code;
}

function tidy(text: string): string {
  return text
    .replace(COLOUR, '')
    .replace(TRAILING_COLUMNS, '')
    .replace(/[“”]|&quot;/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/[\p{Cc}\s]+/gu, ' ');
}

/** One line of plain text, the same however many times the message was quoted on its way here. */
export function unescapeMessage(message: string): string {
  const text = message.includes('\\') ? message.replace(ESCAPE, decode) : message;
  return (UNTIDY.test(text) ? tidy(text) : text).trim();
}
