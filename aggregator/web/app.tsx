import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Status } from '../../core/model/api.ts';
import { keepFresh, useLive } from './live.ts';
import { Header } from './parts/header.tsx';
import { Notices } from './parts/notices.tsx';
import { type Route, useRoute } from './route.ts';
import { IncidentView } from './views/incident.tsx';
import { NodeView } from './views/node.tsx';
import { Overview } from './views/overview.tsx';
import { SignIn } from './views/sign-in.tsx';

function View({ route, status }: { route: Route; status: Status | undefined }): JSX.Element {
  if (route.view === 'overview') return <Overview search={route.search} status={status} />;
  return route.view === 'node' ? <NodeView name={route.name} /> : <IncidentView id={route.name} />;
}

export function App(): JSX.Element {
  const route = useRoute();
  const status = useLive<Status>('status');
  const place = route.view === 'overview' ? '' : route.name;
  const alarming = (status.data?.incidents.critical ?? 0) + (status.data?.incidents.warning ?? 0);
  const needsToken = status.status === 401 || status.status === 403;

  useEffect(() => void keepFresh(), []);
  useEffect(() => {
    document.title = `${alarming > 0 ? `(${alarming}) ` : ''}${place === '' ? '' : `${place} · `}cniwatch`;
  }, [alarming, place]);
  useEffect(() => {
    scrollTo(0, 0);
    // A followed link has left the page, and the keyboard must not have to start again from the top.
    if (document.activeElement === document.body) document.querySelector('main')?.focus({ preventScroll: true });
  }, [place]);

  return (
    <>
      <Header route={route} status={status} />
      {!needsToken && <Notices status={status} />}
      <main tabIndex={-1} class={status.error && !needsToken ? 'outdated' : undefined}>
        {needsToken ? <SignIn refusal={status.error ?? ''} /> : <View route={route} status={status.data} />}
      </main>
    </>
  );
}
