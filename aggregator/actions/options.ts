import type { ClusterWatch } from '../../kube/client.ts';

export type ActionMode = 'off' | 'dry-run' | 'on';

export interface ActionOptions {
  podEvents: ActionMode;
  nodeCondition: ActionMode;
  repair: ActionMode;
  /** Label selector for the pods that repair may recreate. */
  repairSelector?: string;
  /** Label selector for the device plugin pods that repair may restart. */
  devicePluginSelector?: string;
  /** Pods a minute. */
  repairRate?: number;
  /** In milliseconds. */
  hold: number;
  /** The store outlives the aggregator's pod: a volume or PostgreSQL. */
  lastingStorage: boolean;
  /** Whether the picture of the cluster is current. */
  watch: Pick<ClusterWatch, 'health'>;
}

/** Throws, with one clear line, for a combination that must not run. */
export function checkActionOptions(options: Omit<ActionOptions, 'watch'>): void {
  if (options.repair === 'off') return;
  // To the API server an empty selector means every pod.
  if (!options.repairSelector?.trim()) {
    throw new Error(
      '--repair needs --repair-selector, such as restart-on-reboot=true, to say which pods it may delete',
    );
  }
  if (options.repair === 'on' && !options.lastingStorage) {
    throw new Error(
      '--repair on must remember its attempts: keep --data-dir on a volume and pass --lasting-storage, or use --database-url',
    );
  }
}
