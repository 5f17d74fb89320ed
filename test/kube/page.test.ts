import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitPage } from '../../kube/page.ts';

test('splitting a page gives what parsing it whole would', () => {
  const awkward = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', 'é', '\n') });
  const item = fc.dictionary(awkward, fc.oneof(awkward, fc.jsonValue({ maxDepth: 3 })));
  const property = fc.property(fc.array(item), item, fc.boolean(), (items, metadata, custom) => {
    // A custom resource's list has its items before its metadata.
    const text = custom ? JSON.stringify({ items, metadata }, null, 1) : JSON.stringify({ metadata, items });
    const page = splitPage(Buffer.from(text));
    expect({ ...page, items: page.items.map((bytes) => JSON.parse(bytes)) }).toEqual(JSON.parse(text));
  });
  fc.assert(property);
});

test.each(['', '<html>', '{"kind":"Status"}', '{"items":[{"a":1},{"b":', '[[{}]]'])('%j is no list', (text) => {
  expect(splitPage(Buffer.from(text))).toBeNull();
});
