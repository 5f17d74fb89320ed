import type { Command } from 'commander';

export function addAgent(program: Command): void {
  program.command('agent');
}
