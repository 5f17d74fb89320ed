import { readFile } from 'node:fs/promises';
import { decodeText } from '../../core/decode.ts';
import type { UserRules } from '../../core/rules/types.ts';
import { errorText } from '../../core/text.ts';

/** The file that --rules names, if any. Its parser is loaded only then. */
export async function loadRules(file: string | undefined): Promise<UserRules | undefined> {
  if (file === undefined) return undefined;
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new Error(`cannot read the rules ${file}: ${errorText(error)}`);
  });
  const { parseUserRules } = await import('../../core/rules/user-rules.ts');
  return parseUserRules(decodeText(bytes), file);
}
