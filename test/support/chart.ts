import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments } from 'yaml';
import { requireProgram } from './tools.ts';

export const CHART = fileURLToPath(new URL('../../charts/cniwatch', import.meta.url));

/** Runs Helm with no cluster, on the chart's defaults plus an image and `values`. */
export function helmOffline(args: string[], values: object = {}) {
  const input = JSON.stringify({ image: { repository: 'registry.example/cniwatch' }, ...values });
  const options = { input, encoding: 'utf8' as const, env: { ...process.env, KUBECONFIG: '/nonexistent' } };
  const { status, stdout, stderr } = spawnSync(requireProgram('helm', 'services'), [...args, '-f', '-'], options);
  if (status !== 0) throw new Error(stdout + stderr);
  return stdout;
}

export function renderChart(values: object = {}, release = 'cniwatch') {
  const text = helmOffline(['template', release, CHART, '--namespace', 'watch'], values);
  const objects = parseAllDocuments(text).flatMap((document) => {
    if (document.errors.length > 0) throw document.errors[0];
    return document.toJS() ?? [];
  });
  const find = (kind: string, suffix = '') =>
    objects.find((object) => object.kind === kind && object.metadata.name.endsWith(suffix));
  const pod = ({ metadata, spec }) => ({ ...spec, metadata, container: spec.containers[0] });
  return {
    text,
    objects,
    find,
    agent: pod(find('DaemonSet').spec.template),
    aggregator: pod(find('Deployment').spec.template),
    testPod: pod(find('Pod')),
  };
}
