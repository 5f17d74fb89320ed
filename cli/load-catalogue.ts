import { readFileSync } from 'node:fs';
import { createCatalogue } from '../core/causes/catalogue.ts';
import { decodeText } from '../core/decode.ts';
import type { Catalogue } from '../core/model/diagnosis.ts';
import { errorText } from '../core/text.ts';

function readRules(file: string): string {
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    throw new Error(`cannot read the rules ${file}: ${errorText(error)}`, { cause: error });
  }
}

/** The catalogue, with the rules that `--rules` names. */
export async function loadCatalogue(rulesFile: string | undefined): Promise<Catalogue> {
  if (rulesFile === undefined) return createCatalogue();
  const { parseUserRules } = await import('../core/rules/user-rules.ts');
  return createCatalogue(parseUserRules(readRules(rulesFile), rulesFile));
}
