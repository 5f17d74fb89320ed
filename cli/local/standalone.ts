#!/usr/bin/env node
import { Command, CommanderError, Option } from 'commander';
import type { HostOptions } from '../../agent/collect/collector.ts';
import { errorText } from '../../core/text.ts';
import { VERSION } from '../../core/version.ts';
import { addHostOptions } from '../commands/host-options.ts';
import { type OutputFormat, outputOption } from '../options.ts';
import { printNode, printNote } from '../render/print.ts';
import { inspectLocal } from './run.ts';

const EPILOGUE = `
Examples:
  # On the node, as root
  node cniwatch-node.cjs
  # From elsewhere, leaving nothing on the node
  ssh worker-3 sudo node - < cniwatch-node.cjs

Exit status: 0 nothing wrong, 1 a finding, 2 could not run.`;

const program = addHostOptions(new Command('cniwatch-node'))
  .description('Inspects this Kubernetes node once: `cniwatch node --local` in one file.')
  .version(VERSION)
  .addOption(outputOption())
  .addOption(new Option('--local').hideHelp())
  .addHelpText('after', EPILOGUE)
  .configureOutput({ outputError: (text) => printNote(text.trim().replaceAll('\n', ' ')) })
  .exitOverride()
  .action(async (options: HostOptions & { output: OutputFormat }) =>
    printNode(await inspectLocal(options), options.output),
  );

// A reader such as `head` may leave early.
process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => process.exit(code === 'EPIPE' ? undefined : 2));

// The words of the full command are accepted too, so that either can be pasted.
const words = process.argv.slice(process.argv[2] === 'node' ? 3 : 2);

program.parseAsync(words, { from: 'user' }).catch((error: unknown) => {
  if (!(error instanceof CommanderError)) printNote(`error: ${errorText(error)}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
});
