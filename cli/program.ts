import { Command, CommanderError } from 'commander';
import { VERSION } from '../core/version.ts';
import { addAgent } from './commands/agent.ts';
import { addAggregator } from './commands/aggregator.ts';
import { addBundle } from './commands/bundle.ts';
import { addCauses } from './commands/causes.ts';
import { addExplain } from './commands/explain.ts';
import { addScan } from './commands/scan.ts';

/** Commands set `process.exitCode` to 1 when something is wrong, and throw when they cannot run. */
export async function runProgram(argv: string[]): Promise<void> {
  const program = new Command('cniwatch').version(VERSION).exitOverride();
  for (const add of [addExplain, addScan, addCauses, addBundle, addAgent, addAggregator]) add(program);
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    process.stderr.write(`error: ${error instanceof Error ? error.message : String(error)}\n`);
    process.exitCode = 2;
  }
}
