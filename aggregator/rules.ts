import { readFile } from 'node:fs/promises';
import { createCatalogue } from '../core/causes/catalogue.ts';
import { decodeText } from '../core/decode.ts';
import type { Catalogue } from '../core/model/diagnosis.ts';
import { errorText } from '../core/text.ts';

export async function loadCatalogue(rulesFile: string | undefined): Promise<Catalogue> {
  if (rulesFile === undefined) return createCatalogue();
  const bytes = await readFile(rulesFile).catch((error: unknown) => {
    throw new Error(`cannot read the rules ${rulesFile}: ${errorText(error)}`);
  });
  const { parseUserRules } = await import('../core/rules/user-rules.ts');
  return createCatalogue(parseUserRules(decodeText(bytes), rulesFile));
}
