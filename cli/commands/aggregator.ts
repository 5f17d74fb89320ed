import type { Command } from 'commander';

export function addAggregator(program: Command): void {
  program.command('aggregator');
}
