/** Time, memory and event loop delay of the real watch code. Usage: tsx test/bench/kube-watch.ts [PODS] */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';
import { createKubeClient } from '../../kube/index.ts';
import { startFakeApiServer } from '../support/fake-api-server.ts';
import { bulkyPod, nodeObject } from '../support/kube-objects.ts';
import { eventually } from '../support/wait.ts';

async function serve(pods: number) {
  const nodes = Math.ceil(pods / 30);
  const api = await startFakeApiServer();
  api.generate('nodes', nodes, (index) => nodeObject(`node-${index}`));
  api.generate('pods', pods, (index) => bulkyPod(index, nodes));
  console.log(`${pods} pods of ${JSON.stringify(bulkyPod(0, 1)).length} bytes on ${nodes} nodes`);
  const execArgv = [...process.execArgv, '--expose-gc'];
  const [status] = await once(fork(fileURLToPath(import.meta.url), ['--watch', api.kubeconfig], { execArgv }), 'exit');
  await api.close();
  process.exitCode = status;
}

async function measure(kubeconfig: string) {
  const kept = new Map();
  const delay = monitorEventLoopDelay();
  const before = { cpu: process.cpuUsage(), heap: (gc!(), process.memoryUsage().heapUsed) };
  delay.enable();
  const watch = createKubeClient({ kubeconfig }).watchCluster((input) => {
    if (input.kind === 'pod') kept.set(input.pod.uid, input.pod);
  });
  const isCurrent = () => watch.health().state === 'current' || Promise.reject(new Error('not listed in time'));
  await eventually(isCurrent, { timeoutMs: 600_000 });
  delay.disable();
  const { user, system } = process.cpuUsage(before.cpu);
  gc!();
  console.log({
    pods: kept.size,
    cpuSeconds: Math.round((user + system) / 1e5) / 10,
    keptMiB: Math.round((process.memoryUsage().heapUsed - before.heap) / 2 ** 20),
    peakResidentMiB: Math.round(process.resourceUsage().maxRSS / 1024),
    loopDelayP99Ms: Math.round(delay.percentile(99) / 1e6),
  });
  watch.stop();
}

await (process.argv[2] === '--watch' ? measure(process.argv[3]) : serve(Number(process.argv[2] ?? 150_000)));
