import type { PodRef } from '../model/failure.ts';

const UID = /^[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/;
const NAME = /^[A-Za-z0-9][A-Za-z0-9.-]{0,252}$/;

const ref = (namespace?: string, name?: string, uid?: string): PodRef => ({
  namespace: namespace !== undefined && NAME.test(namespace) ? namespace : null,
  name: name !== undefined && NAME.test(name) ? name : null,
  uid: uid !== undefined && UID.test(uid) ? uid : null,
});

/**
 * Reads `name_namespace(uid)`, `k8s_name_namespace_uid_attempt`, `namespace/name/uid`, a bare UID or a bare name.
 * CRI-O's CNI layer and dockershim's log put the namespace first, which only the caller can know.
 */
export function readPod(text: string, namespaceFirst = false): PodRef {
  if (text.includes('/')) return ref(...text.split('/'));
  const parts = text.split(/[_()]/);
  if (parts[0] === 'k8s' && parts.length >= 5) return ref(parts[2], parts[1], parts[3]);
  if (parts.length === 1) return UID.test(text) ? ref(undefined, undefined, text) : ref(undefined, text);
  return namespaceFirst ? ref(parts[0], parts[1]) : ref(parts[1], parts[0], parts[2]);
}

/** The outer layer is kubelet's or the runtime's, which know the pod best; inner ones only fill its gaps. */
export function mergePods(outer: PodRef | null, inner: PodRef): PodRef | null {
  if (outer === null) return inner.name === null && inner.uid === null ? null : inner;
  return { namespace: outer.namespace ?? inner.namespace, name: outer.name ?? inner.name, uid: outer.uid ?? inner.uid };
}
