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
