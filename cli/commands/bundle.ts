import type { Command } from 'commander';
import type { BundleOptions } from '../bundle/run.ts';
import { addLocalOptions } from './nodes.ts';
import { addConnectionOptions, examples, parseName, parseNodeName } from './query-options.ts';

export function addBundle(program: Command): void {
  const command = program
    .command('bundle')
    .description('Save a redacted archive for a bug report')
    .option('--node <name>', 'only this node, in place of the whole cluster', parseNodeName)
    .option('-f, --file <file>', 'new file to write, or - for stdout (default: a dated name)', parseName);
  addLocalOptions(addConnectionOptions(command))
    .option('--kubelet-log <file>', "kubelet's log file, as the host names it (default: the preset's, or the journal)")
    .addHelpText(
      'after',
      examples(
        ['The whole cluster', 'cniwatch bundle'],
        ['One node', 'cniwatch bundle --node worker-3 --file worker-3.tar.gz'],
        ['On the node itself, as root', 'cniwatch bundle --local'],
        ['Read one back', 'cniwatch explain worker-3.tar.gz'],
      ),
    )
    .action(async (options: BundleOptions) => (await import('../bundle/run.ts')).runBundle(options));
}
