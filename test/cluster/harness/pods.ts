import { randomBytes } from 'node:crypto';
import { api, condition } from './api.ts';
import { soon } from './ask.ts';
import { kubectl } from './control-plane.ts';
import { BUSYBOX_IMAGE } from './layout.ts';

export interface PodOptions {
  /** Binds the pod with nodeName, past the scheduler. */
  node?: { name: string };
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** Such as `{ [VF_RESOURCE]: 1 }`. */
  limits?: Record<string, string | number>;
  /** Laid over the pod's spec. */
  spec?: object;
}

export const TEST_NAMESPACE_LABEL = 'cniwatch.test/workloads';

export const container = (name: string, more = {}) => ({
  name,
  image: BUSYBOX_IMAGE,
  imagePullPolicy: 'Never',
  ...more,
});

/** A pod that only waits, and stops at once. */
export const podTemplate = ({ node, labels, annotations, limits, spec }: PodOptions = {}) => ({
  metadata: { labels, annotations },
  spec: {
    nodeName: node?.name,
    terminationGracePeriodSeconds: 1,
    automountServiceAccountToken: false,
    containers: [container('main', { resources: { limits } })],
    ...spec,
  },
});

/** A new namespace for one test's pods. `heal` removes the pods of all of them. */
export async function workloads(prefix: string) {
  const namespace = `${prefix}-${randomBytes(2).toString('hex')}`;
  const core = `/api/v1/namespaces/${namespace}`;
  await api.create('/api/v1/namespaces', { metadata: { name: namespace, labels: { [TEST_NAMESPACE_LABEL]: 'true' } } });
  await soon(() => api.get(`${core}/serviceaccounts/default`));

  const path = (name: string) => `${core}/pods/${name}`;
  const events = (name: string) => api.list(`${core}/events?fieldSelector=involvedObject.name=${name}`);

  const create = (name: string, options?: PodOptions) => {
    const { metadata, spec } = podTemplate(options);
    return api.create(`${core}/pods`, { metadata: { ...metadata, name }, spec });
  };

  const waitUntilRunning = (name: string) =>
    soon(async () => {
      const pod = await api.get(path(name));
      if (condition(pod, 'Ready')?.status === 'True') return pod;
      throw new Error(`${namespace}/${name} is ${pod.status.phase}: ${(await events(name)).at(-1)?.message}`);
    });

  return {
    namespace,
    path,
    events,
    create,
    waitUntilRunning,
    get: (name: string) => api.find(path(name)),
    list: () => api.list(`${core}/pods`),
    run: (name: string, options?: PodOptions) => create(name, options).then(() => waitUntilRunning(name)),
    exec: (name: string, script: string) =>
      kubectl(['exec', '-n', namespace, name, '--', '/bin/busybox', 'sh', '-c', script]),
    /** Asks for the deletion and does not wait for it. */
    delete: (name: string) => api.delete(path(name)),
    waitUntilGone: (name: string) =>
      soon(async () => {
        if (await api.find(path(name))) throw new Error(`${namespace}/${name} still exists`);
      }),
    waitForEvent: (name: string, reason: string) =>
      soon(async () => {
        const event = (await events(name)).findLast((candidate) => candidate.reason === reason);
        if (!event) throw new Error(`${namespace}/${name} has no ${reason} event`);
        return event;
      }),
    /** Pods with a controller, labelled `app=NAME`. */
    deploy: (name: string, replicas: number, options: PodOptions = {}) =>
      api.create(`/apis/apps/v1/namespaces/${namespace}/deployments`, {
        metadata: { name },
        spec: {
          replicas,
          selector: { matchLabels: { app: name } },
          template: podTemplate({ ...options, labels: { ...options.labels, app: name } }),
        },
      }),
  };
}

export async function removeWorkloads() {
  for (const { metadata } of await api.list(`/api/v1/namespaces?labelSelector=${TEST_NAMESPACE_LABEL}`)) {
    const pods = `/api/v1/namespaces/${metadata.name}/pods`;
    await api.delete(`/apis/apps/v1/namespaces/${metadata.name}/deployments?propagationPolicy=Background`);
    await api.delete(`/api/v1/namespaces/${metadata.name}`).catch((error) => {
      if (error.status !== 409) throw error;
    });
    // The namespace controller would wait five seconds first.
    await api.delete(pods);
  }
  await soon(async () => {
    const namespaces = await api.list(`/api/v1/namespaces?labelSelector=${TEST_NAMESPACE_LABEL}`);
    const names = new Set(namespaces.map(({ metadata }) => metadata.name));
    const left = (await api.list('/api/v1/pods')).filter(({ metadata }) => names.has(metadata.namespace));
    if (left.length > 0) throw new Error(`pods are left: ${left.map(({ metadata }) => metadata.name).join(', ')}`);
  });
}
