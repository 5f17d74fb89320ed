import { useEffect, useState } from 'preact/hooks';

export type Route = { view: 'overview'; search: string } | { view: 'incident' | 'node'; name: string };

export const incidentLink = (id: string): string => `#/incidents/${encodeURIComponent(id)}`;
export const nodeLink = (name: string): string => `#/nodes/${encodeURIComponent(name)}`;
export const searchLink = (search: string): string =>
  search === '' ? '#/' : `#/?${new URLSearchParams({ q: search }).toString()}`;

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function parseRoute(hash: string): Route {
  const [, kind, name] = /^#\/(incidents|nodes)\/([^?]+)/.exec(hash) ?? [];
  if (name !== undefined) return { view: kind === 'nodes' ? 'node' : 'incident', name: decode(name) };
  return { view: 'overview', search: new URLSearchParams(hash.replace(/^[^?]*/, '')).get('q') ?? '' };
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return parseRoute(hash);
}
