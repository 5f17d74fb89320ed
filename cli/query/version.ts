import { errorText } from '../../core/text.ts';
import { VERSION } from '../../core/version.ts';
import type { ConnectionOptions } from '../commands/query-options.ts';
import type { OutputFormat } from '../options.ts';
import { fields } from '../render/layout.ts';
import { printAnswer } from '../render/print.ts';
import { withApi } from './api.ts';

export interface VersionOptions extends ConnectionOptions {
  client?: boolean;
  output: OutputFormat;
}

export async function showVersion(options: VersionOptions): Promise<void> {
  const notes: string[] = [];
  let aggregator: string | undefined;
  try {
    if (!options.client) aggregator = (await withApi(options, (api) => api.status())).version;
  } catch (error) {
    // Much of cniwatch needs no aggregator, so only one that was asked for by address must answer.
    if (options.server) throw error;
    notes.push(`the aggregator's version is unknown: ${errorText(error)}`);
  }
  const versions = [['Client', VERSION] as const, ['Aggregator', aggregator] as const];
  const data = { client: VERSION, aggregator };
  await printAnswer({ data, render: (view) => fields(view, versions, ''), notes, wrong: false }, options);
}
