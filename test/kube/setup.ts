import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createKubeClient } from '../../kube/index.ts';
import { startFakeApiServer } from '../support/fake-api-server.ts';
import { tempDir } from '../support/temp.ts';

export async function startApi(options = {}, timing = {}) {
  const api = await startFakeApiServer(options);
  onTestFinished(() => api.close());
  const quick = { firstRetryMs: 5, lastRetryMs: 20, absentMs: 20, probeEveryMs: 20, ...timing };
  return { api, kube: createKubeClient({ kubeconfig: api.kubeconfig }, quick) };
}

export function writeKubeconfig({ cluster = {}, user = {}, name = 'main', directory = tempDir() }) {
  const file = join(directory, 'config');
  const config = {
    'current-context': name,
    contexts: [{ name, context: { cluster: 'c', user: 'u', namespace: `${name}-space` } }],
    clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1', ...cluster } }],
    users: [{ name: 'u', user }],
  };
  writeFileSync(file, JSON.stringify(config));
  return file;
}
