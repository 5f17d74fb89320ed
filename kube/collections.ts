import type { WatchedResource } from './client.ts';

/** One thing to list or watch. */
export interface Collection {
  resource: WatchedResource;
  kind: string;
  apiPath: string;
  /** As RBAC names it. */
  plural: string;
  fieldSelector?: string;
}

const core = (resource: WatchedResource, kind: string): Collection => ({
  resource,
  kind,
  apiPath: '/api/v1',
  plural: resource,
});

export const PODS = core('pods', 'Pod');
export const NODES = core('nodes', 'Node');

export const ATTACHMENTS: Collection = {
  resource: 'attachments',
  kind: 'NetworkAttachmentDefinition',
  apiPath: '/apis/k8s.cni.cncf.io/v1',
  plural: 'network-attachment-definitions',
};

/** Without the three commonest, which say nothing that a pod's status does not. */
export const WARNINGS: Collection = {
  ...core('events', 'Event'),
  fieldSelector: 'type=Warning,reason!=FailedScheduling,reason!=Unhealthy,reason!=BackOff',
};

/** Kubelet writes no status during a long image pull, so only this event shows that the pod has its sandbox. */
export const PULLS: Collection = { ...core('events', 'Event'), fieldSelector: 'reason=Pulling' };

export const COLLECTIONS = [NODES, ATTACHMENTS, PODS, PULLS, WARNINGS];

export function pathOf(collection: Collection, namespace: string | null, query: Record<string, string>): string {
  const { apiPath, plural, fieldSelector } = collection;
  const scope = namespace === null || collection === NODES ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  const parameters = new URLSearchParams({ ...(fieldSelector && { fieldSelector }), ...query });
  return `${apiPath}${scope}/${plural}?${parameters.toString()}`;
}

export function describeRight(verb: string, collection: Collection, namespace: string | null): string {
  if (collection === NODES) return `${verb} nodes`;
  return `${verb} ${collection.plural} in ${namespace === null ? 'all namespaces' : `namespace ${namespace}`}`;
}
