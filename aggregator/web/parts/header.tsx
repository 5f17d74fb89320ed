import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Status } from '../../../core/model/api.ts';
import type { Loaded } from '../live.ts';
import { type Route, searchLink } from '../route.ts';
import { Mark } from './mark.tsx';

const THEME_KEY = 'cniwatch-theme';

function ThemeSwitch(): JSX.Element {
  const [chosen, choose] = useState(localStorage.getItem(THEME_KEY));
  const isDark = chosen === null ? matchMedia('(prefers-color-scheme: dark)').matches : chosen === 'dark';
  const other = isDark ? 'light' : 'dark';
  useEffect(() => {
    if (chosen === null) return;
    document.documentElement.dataset.theme = chosen;
    localStorage.setItem(THEME_KEY, chosen);
  }, [chosen]);
  return (
    <button type="button" onClick={() => choose(other)} aria-label={`Switch to the ${other} theme`}>
      {isDark ? 'Light' : 'Dark'}
    </button>
  );
}

function Search({ route }: { route: Route }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const search = route.view === 'overview' ? route.search : '';
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);
  useEffect(() => {
    // While the user types, the address lags behind the field.
    const isTyping = document.activeElement === input.current && route.view === 'overview';
    if (input.current && !isTyping) input.current.value = search;
  }, [search, route.view]);
  const show = (text: string): void => {
    if (route.view === 'overview') location.replace(searchLink(text));
    else location.assign(searchLink(text));
  };
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      aria-keyshortcuts="/"
      placeholder="Search nodes, pods and causes  ( / )"
      onInput={(event) => show(event.currentTarget.value)}
    />
  );
}

function Connection({ status: { data, error, status } }: { status: Loaded<Status> }): JSX.Element {
  if (status === 401 || status === 403) return <Mark state="unknown" label="signed out" />;
  if (error) return <Mark state="failed" label="disconnected" />;
  if (!data) return <Mark state="unknown" label="connecting" />;
  return data.kubernetes.state === 'stale' ? <Mark state="warning" label="stale" /> : <Mark state="ok" label="live" />;
}

export function Header({ route, status }: { route: Route; status: Loaded<Status> }): JSX.Element {
  return (
    <header>
      <a class="brand" href="#/">
        cniwatch
      </a>
      <Search route={route} />
      <span class="connection" role="status">
        <Connection status={status} />
      </span>
      <ThemeSwitch />
    </header>
  );
}
