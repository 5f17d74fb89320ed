import type { Command } from 'commander';
import { outputOption } from '../options.ts';
import type { VersionOptions } from '../query/version.ts';
import { addConnectionOptions, examples } from './query-options.ts';

export function addVersion(program: Command): void {
  const command = program
    .command('version')
    .description('Show the versions of this CLI and of the aggregator')
    .option('--client', 'only this CLI; needs no cluster')
    .addOption(outputOption());
  addConnectionOptions(command)
    .addHelpText('after', examples(['Both', 'cniwatch version'], ['Offline', 'cniwatch version --client']))
    .action(async (options: VersionOptions) => (await import('../query/index.ts')).showVersion(options));
}
