import type { ConnectionOptions } from '../commands/query-options.ts';
import { type Api, ifFound, withApi } from './api.ts';

export type Listing = 'nodes' | 'incidents' | 'causes' | 'silences';

/** For shell completion. */
export function listNames(listing: Listing, options: ConnectionOptions): Promise<string[]> {
  return withApi(options, async (api) => (await api[listing]()).map((item) => ('id' in item ? item.id : item.name)));
}

/** A misspelt name matches nothing, which looks just like good news. */
export async function unknownNames(api: Api, { node, cause }: { node?: string; cause?: string }): Promise<string[]> {
  const notes = [];
  if (node && !(await ifFound(api.node(node)))) notes.push(`the aggregator knows no node ${node}`);
  if (cause && !(await api.causes()).some(({ id }) => id === cause)) notes.push(`${cause} is not a known cause`);
  return notes;
}
