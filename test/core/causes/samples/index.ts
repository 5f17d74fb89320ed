import cluster from './cluster.ts';
import cni from './cni.ts';
import host from './host.ts';
import pod from './pod.ts';

/** Messages written for these tests in the shapes that programs emit, with `{pod}`, `{ns}`, `{node}` and `{net}` for names. */
export const SAMPLES = Object.entries({ ...cni, ...cluster, ...host, ...pod }).flatMap(([cause, messages]) =>
  messages.map((message) => ({ cause, message })),
);
