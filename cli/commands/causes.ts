import type { Command } from 'commander';

export function addCauses(program: Command): void {
  program.command('causes');
}
