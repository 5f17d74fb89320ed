import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Server as TlsServer } from 'node:tls';
import type { Logger } from 'pino';
import type { Status } from '../core/model/api.ts';
import { VERSION } from '../core/version.ts';
import type { ClusterWatch, KubeClient } from '../kube/client.ts';
import { createApi } from './api/server.ts';
import { createAuth } from './auth/index.ts';
import { startHousekeeping } from './housekeeping.ts';
import { BACKLOG, checkCanListen } from './listen.ts';
import { LiveHub } from './live-hub.ts';
import { createMetrics } from './metrics.ts';
import { type Notifications, startNotifications } from './notify/index.ts';
import { createTargets } from './notify/targets.ts';
import { type AggregatorOptions, checkOptions, historyLasts } from './options.ts';
import { type Sessions, startSessions } from './sessions/index.ts';
import { connectKubernetes, loadCatalogue } from './setup.ts';
import { readStatus } from './status.ts';
import { createStore } from './store/open.ts';
import { Succession } from './succession.ts';
import { loadTls } from './tls.ts';

export interface Aggregator {
  address: { url: string; port: number; version: string };
  stop(): Promise<void>;
}

/** Parts that start after the API is built, and that it asks about. */
interface Running {
  watch?: ClusterWatch;
  notifications?: Notifications;
}

const NOT_YET_WATCHING = { state: 'syncing', staleSince: null, error: null } as const;

function followCluster(hub: LiveHub, kube: KubeClient, sessions: Sessions): ClusterWatch {
  return kube.watchCluster((input) => {
    hub.apply(input);
    hub.guard('coverage', () => sessions.observe(input));
  });
}

/** Whatever can refuse to start comes before the store is taken over, so that a failed start supersedes nobody. */
export async function startAggregator(
  options: AggregatorOptions,
  log: Logger,
  askToStop: (reason: string) => void,
): Promise<Aggregator> {
  checkOptions(options);
  const targets = createTargets(options);
  const tls = loadTls(options);
  const catalogue = await loadCatalogue(options.rules);
  const kube = options.kubernetes ? await connectKubernetes(options) : null;
  const namespace = options.namespace ?? kube?.namespace;
  const store = await createStore({ ...options, dist: __dirname });
  const hub = new LiveHub({ catalogue, kubernetes: options.kubernetes, store, log });
  const auth = createAuth({ ...options, hub, kube, namespace, listenHost: options.listen.host });
  await checkCanListen(options.listen);

  const running: Running = {};
  const lasting = historyLasts(options);
  const watch = kube && { health: () => running.watch?.health() ?? NOT_YET_WATCHING };
  const address = (): AddressInfo => app.server.address() as AddressInfo;
  const agents = (): Status['agents'] => ({ ...sessions.status(), port: address().port });
  const warnings = (): string[] => [...sessions.warnings(), ...(running.notifications?.warnings() ?? [])];
  const app = createApi({
    ...{ hub, store, catalogue, auth, watch, tls: tls?.serverOptions, pageDirectory: join(__dirname, 'web') },
    status: () => readStatus({ hub, store: { kind: store.kind, lasting }, agents, watch, warnings }),
    metrics: createMetrics({
      ...{ hub, agents, watch },
      tokenReviews: () => kube?.reviews() ?? 0,
      notifications: () => running.notifications?.counts() ?? [],
      actions: () => [],
    }),
  });

  let sessions: Sessions;
  try {
    await hub.open();
    sessions = startSessions(app.server, hub, {
      ...{ auth, namespace, heartbeatMs: options.heartbeat },
      ...{ advertiseHost: options.advertiseHost, agentDaemonSet: options.agentDaemonset },
    });
    await app.ready();
    // Fastify's own `listen` would open a second server for `localhost`, one that takes no agents.
    await once(app.server.listen({ ...options.listen, backlog: BACKLOG }), 'listening');
  } catch (error) {
    await store.close();
    throw error;
  }

  hub.start();
  hub.whenLoaded(() => {
    startHousekeeping(hub, store, { ageMs: options.retention, maxBytes: options.retentionSize });
    running.notifications = startNotifications(hub, { targets, holdMs: options.hold });
  });
  if (kube) running.watch = followCluster(hub, kube, sessions);
  if (kube && namespace && options.podName) {
    const onVacant = (): void => askToStop('its successor is gone; restarting to take over again');
    const succession = new Succession(hub, kube, {
      namespace,
      podName: options.podName,
      lease: options.lease,
      onVacant,
    });
    hub.onTick(() => void succession.tick());
  }
  const caTarget = kube && namespace && options.caConfigmap ? { kube, namespace, name: options.caConfigmap } : null;
  const stopTls = tls?.follow(app.server as unknown as TlsServer, log, caTarget);

  const { address: host, family, port } = address();
  return {
    address: {
      url: `${tls ? 'https' : 'http'}://${family === 'IPv6' ? `[${host}]` : host}:${port}`,
      port,
      version: VERSION,
    },
    async stop() {
      stopTls?.();
      running.watch?.stop();
      await Promise.all([sessions.close(), running.notifications?.stop()]);
      // Not awaited: a peer that never finishes closing must not hold up the last commit.
      void app.close();
      await hub.stop();
      await store.close();
    },
  };
}
