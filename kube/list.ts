import { setImmediate as yieldToLoop, setTimeout as pause } from 'node:timers/promises';
import { readFields, readString } from '../core/objects/read.ts';
import type { KubeResponse } from './client.ts';
import { ATTACHMENTS, describeRight, pathOf } from './collections.ts';
import { ApiError } from './errors.ts';
import type { Inventory } from './inventory.ts';
import type { Transport } from './transport.ts';

const PAGE_SIZE = 500;
const PAGE_TIMEOUT_MS = 65_000;
const ITEMS_PER_TURN = 100;
const MAX_RESTARTS = 2;
const MAX_THROTTLED_TRIES = 5;

export interface ListOptions {
  namespace: string | null;
  /** A watch needs one moment's view to go on from; a single look does not. */
  consistent: boolean;
  signal?: AbortSignal;
}

/** Gives the version to watch from, or null if the cluster has no such resource, as one without Multus. */
export async function listAll(
  transport: Transport,
  inventory: Inventory,
  options: ListOptions,
): Promise<string | null> {
  const { collection } = inventory;
  let restarts = 0;
  let token = '';
  for (;;) {
    if (token === '') inventory.beginList();
    const path = pathOf(collection, options.namespace, { limit: String(PAGE_SIZE), ...(token && { continue: token }) });
    const response = await fetchPage(transport, path, options.signal);
    const { items, metadata } = readFields(response.body);
    const next = readString(readFields(metadata).continue);

    if (response.status === 410 && token !== '' && restarts++ < MAX_RESTARTS) {
      // The refusal holds a token that goes on from the same place in a newer view.
      token = options.consistent ? '' : next;
      continue;
    }
    if (response.status === 404 && collection === ATTACHMENTS) {
      inventory.endList();
      return null;
    }
    if (response.status !== 200) throw new ApiError(describeRight('list', collection, options.namespace), response);
    await putAll(transport, inventory, items, options.signal);
    if (next === '') {
      inventory.endList();
      return readString(readFields(metadata).resourceVersion);
    }
    token = next;
  }
}

async function putAll(transport: Transport, inventory: Inventory, items: unknown, signal?: AbortSignal): Promise<void> {
  // Read as an empty list, a login page would say that every pod is gone.
  if (items !== null && !Array.isArray(items)) {
    throw new Error(`${transport.server} answered with something other than a list of ${inventory.collection.plural}`);
  }
  for (const [index, item] of ((items ?? []) as unknown[]).entries()) {
    if (index % ITEMS_PER_TURN === 0) await yieldToLoop(undefined, { signal });
    inventory.put(item);
  }
}

async function fetchPage(transport: Transport, path: string, signal?: AbortSignal): Promise<KubeResponse> {
  const headers = { 'accept-encoding': 'gzip' };
  for (let tries = 1; ; tries += 1) {
    const response = await transport.request({ method: 'GET', path, headers, timeoutMs: PAGE_TIMEOUT_MS }, signal);
    if (response.status !== 429 || tries === MAX_THROTTLED_TRIES) return response;
    await pause(250 * 2 ** tries, undefined, { signal });
  }
}
