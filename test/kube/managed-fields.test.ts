import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseObject } from '../../kube/page.ts';

const pod = (managedFields, before = '', after = '') => ({
  metadata: { annotations: { before }, managedFields },
  spec: { args: [after] },
});
const parsed = (object: object) => parseObject(Buffer.from(JSON.stringify(object)));

test('managed fields are emptied', () => {
  expect(parsed(pod([{ fieldsV1: { 'f:spec': { 'k:{"name":"main"}': {} } } }]))).toEqual(pod([]));
});

test('all else stays, whatever the strings hold', () => {
  const pieces = fc.constantFrom('"managedFields":[', ']', '[', '}', '"', '\\', ',', 'é');
  const text = fc.array(pieces).map((parts) => parts.join(''));
  const holds = (before: string, inside: string, after: string, value: unknown) => {
    const object = pod([{ fieldsV1: { [inside]: value } }], before, after);
    expect(parsed(object)).toEqual(pod(expect.any(Array), before, after));
  };
  fc.assert(fc.property(text, text, text, fc.constantFrom({}, [], [[]], [{}]), holds));
});
