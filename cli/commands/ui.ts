import { type Command, InvalidArgumentError } from 'commander';
import type { UiOptions } from '../ui/run.ts';
import { addConnectionOptions, examples } from './query-options.ts';

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Use a port from 0 to 65535.');
  return Number(text);
}

export function addUi(program: Command): void {
  const command = program
    .command('ui')
    .description('Open the web page, signed in')
    .option('--port <port>', 'port on 127.0.0.1; 0 is any (default: 9474, or any if taken)', parsePort)
    .option('--no-open', 'only print the address');
  addConnectionOptions(command)
    .addHelpText(
      'after',
      examples(
        ['Open the page in your browser', 'cniwatch ui'],
        ['On a jump host, behind ssh -L 8080:127.0.0.1:8080', 'cniwatch ui --port 8080 --no-open'],
      ),
    )
    .action(async (options: UiOptions) => (await import('../ui/run.ts')).runUi(options));
}
