import { errorText } from '../core/text.ts';
import type { LiveHub } from './live-hub.ts';
import { removeEndedSilences } from './notify/silences.ts';
import type { Store } from './store/store.ts';

const PRUNE_MS = 60_000;

/** Removes what has expired: ended silences at once, and history beyond its age or size every minute. */
export function startHousekeeping(hub: LiveHub, store: Store, retention: { ageMs: number; maxBytes: number }): void {
  let prunedAt = -Infinity;
  let pruning = false;
  hub.onTick(() => {
    if (hub.superseded()) return;
    if (removeEndedSilences(hub)) hub.touch();
    if (pruning || Math.abs(hub.now() - prunedAt) < PRUNE_MS) return;
    prunedAt = hub.now();
    pruning = true;
    store
      .prune({ resolvedBefore: hub.now() - retention.ageMs, maxBytes: retention.maxBytes })
      .catch((error: unknown) => hub.log.warn({ error: errorText(error) }, 'cannot remove old history'))
      .finally(() => (pruning = false));
  });
}
