import { useEffect, useState } from 'preact/hooks';
import { followChanges, get, Refusal } from './api.ts';

const RECONNECT_MS = 2000;
/** Some proxies hold a stream back, so the page also asks now and then. */
const POLL_MS = 10_000;
/** Leaves a large cluster's page time to answer its user between updates. */
const REST_MS = 500;

const listeners = new Set<() => void>();

export function refreshAll(): void {
  for (const listener of listeners) listener();
}

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export async function keepFresh(): Promise<never> {
  setInterval(refreshAll, POLL_MS);
  for (;;) {
    // Why the stream broke is left for the requests that follow to show.
    await followChanges(refreshAll).catch(() => undefined);
    refreshAll();
    await pause(RECONNECT_MS);
  }
}

export interface Loaded<T> {
  /** The last good answer, which stays while requests fail. */
  data?: T;
  loadedAt?: number;
  error?: string;
  /** The HTTP status, when the aggregator itself refused. */
  status?: number;
}

function failed(error: unknown): Pick<Loaded<never>, 'error' | 'status'> {
  return error instanceof Refusal ? { error: error.message, status: error.status } : { error: 'no answer' };
}

/** What the API says at `path`, kept current with one request at a time. */
export function useLive<T>(path: string): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T> & { path: string }>({ path });
  useEffect(() => {
    let state: 'idle' | 'busy' | 'outdated' | 'ended' = 'idle';
    const is = (wanted: typeof state): boolean => state === wanted;
    async function load(): Promise<void> {
      state = 'busy';
      const update = await get<T>(path).then((data) => ({ data, loadedAt: Date.now() }), failed);
      if (is('ended')) return;
      setLoaded((before) =>
        'data' in update || before.path !== path ? { ...update, path } : { ...before, status: undefined, ...update },
      );
      await pause(REST_MS);
      if (is('outdated')) void load();
      else if (is('busy')) state = 'idle';
    }
    const refresh = (): void => {
      if (is('idle')) void load();
      else state = 'outdated';
    };
    listeners.add(refresh);
    refresh();
    return () => {
      listeners.delete(refresh);
      state = 'ended';
    };
  }, [path]);
  return loaded.path === path ? loaded : {};
}
