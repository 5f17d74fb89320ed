import type { Command } from 'commander';

export function addBundle(program: Command): void {
  program.command('bundle');
}
