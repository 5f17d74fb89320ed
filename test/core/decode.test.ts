import { expect, test } from 'vitest';
import { decodeText } from '../../core/decode.ts';

const TEXT = 'name: réseau\nvalue: 1\n';
const little = (text) => Buffer.from(text, 'utf16le');

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a BOM', Buffer.from(`\uFEFF${TEXT}`)],
  ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
  ['CRLF that was converted twice', Buffer.from(TEXT.replaceAll('\n', '\r\r\n'))],
  ['CR alone', Buffer.from(TEXT.replaceAll('\n', '\r'))],
  ['UTF-16LE with a BOM', little(`\uFEFF${TEXT}`)],
  ['UTF-16BE with a BOM', little(`\uFEFF${TEXT}`).swap16()],
  ['UTF-16LE without one', little(TEXT)],
  ['UTF-16BE without one', little(TEXT).swap16()],
])('%s reads like a clean file', (_, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
});
