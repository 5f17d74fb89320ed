import { Document, Scalar, visit } from 'yaml';
import { inertDocument, isInert } from './inert.ts';

export function toYaml(value: unknown): string {
  // Most Kubernetes tools read YAML 1.1, where a bare `no` or date is not a string.
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  visit(document, {
    Scalar(_key, scalar) {
      if (typeof scalar.value === 'string' && !isInert(scalar.value)) scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return inertDocument(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }));
}
