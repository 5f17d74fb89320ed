import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutManagedFields } from '../../kube/page.ts';

test('managed fields are emptied and all else stays, whatever the strings hold', () => {
  const text = fc.array(fc.constantFrom('"managedFields":[', ']', '[', '"', '\\', 'é')).map((parts) => parts.join(''));
  const holds = (before: string, inside: string, after: string) => {
    const pod = (managedFields) => ({ metadata: { annotations: { before }, managedFields }, spec: { args: [after] } });
    const bytes = Buffer.from(JSON.stringify(pod([{ fieldsV1: { [inside]: [[]] } }])));
    expect(JSON.parse(withoutManagedFields(bytes))).toEqual(pod([]));
  };
  fc.assert(fc.property(text, text, text, holds));
});
