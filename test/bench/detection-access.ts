import { api } from '../cluster/harness/api.ts';
import { reach } from '../cluster/harness/relay.ts';
import { aggregatorNode, aggregatorPod, NAMESPACE } from '../cluster/harness/release.ts';
import { createReader } from '../support/reader.ts';

/** Finds the installed aggregator and signs in as the CLI does, but once, so that a query costs only itself. */
export async function connectToAggregator() {
  const { metadata, spec } = await aggregatorPod();
  const annotation = (name: string) => metadata.annotations[`cniwatch.io/${name}`];
  const namespace = `/api/v1/namespaces/${NAMESPACE}`;
  const { data } = await api.get(`${namespace}/configmaps/${annotation('ca-configmap')}`);
  const { status } = await api.create(`${namespace}/serviceaccounts/${annotation('reader-service-account')}/token`, {
    spec: { audiences: [annotation('audience')], expirationSeconds: 3600 },
  });
  const relay = await reach(await aggregatorNode(), spec.containers[0].ports[0].containerPort);
  const servername = annotation('server-name');
  const reader = createReader({ port: relay.port, ca: data['ca.crt'], servername, token: status.token });
  return { ...reader, close: () => (reader.close(), relay.close()) };
}
