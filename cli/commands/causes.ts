import type { Command } from 'commander';
import type { CausesOptions } from '../causes/run.ts';
import { outputOption, rulesOption } from '../options.ts';
import { examples } from './query-options.ts';

export function addCauses(program: Command): void {
  program
    .command('causes')
    .description('List the causes that can be named, or explain one; needs no cluster')
    .argument('[id]', "a cause's id")
    .addOption(outputOption())
    .addOption(rulesOption())
    .addHelpText(
      'after',
      examples(
        ['All causes', 'cniwatch causes'],
        ['What one means, and how to fix it', 'cniwatch causes ipam-exhausted'],
        ['Check a rules file before you deploy it', 'cniwatch causes --rules rules.yaml'],
      ),
    )
    .action(async (id: string | undefined, options: CausesOptions) =>
      (await import('../causes/run.ts')).showCauses(id, options),
    );
}
