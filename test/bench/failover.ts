// With the default store and timings: from cutting the power of the aggregator's node until the agents have a new one.
import { openIncidents, podNames, soon } from '../cluster/harness/ask.ts';
import { awayFrom, waitForSuccessor } from '../cluster/harness/failover.ts';
import setUp from '../cluster/harness/global-setup.ts';
import { heal } from '../cluster/harness/heal.ts';
import { CNI_BIN, n3 } from '../cluster/harness/node.ts';
import { workloads } from '../cluster/harness/pods.ts';
import { aggregatorNode, install } from '../cluster/harness/release.ts';
import { figure, heading } from './report.ts';

const incidentIsOpen = () =>
  soon(async () => {
    const incidents = await openIncidents(n3);
    const seen = incidents.map((incident) => `${incident.cause} ${incident.confidence} ${podNames(incident)}`).join();
    if (seen !== 'cni-binary-missing confirmed stuck') throw new Error(`the open incidents of n3 are: ${seen}`);
  });

export async function run() {
  const tearDown = await setUp();
  try {
    await heal();
    await install(awayFrom(n3));
    await n3.remove(`${CNI_BIN}/bridge`);
    await (await workloads('failover')).create('stuck', { node: n3 });
    await incidentIsOpen();
    const victim = await aggregatorNode();

    const start = performance.now();
    const seconds = () => (performance.now() - start) / 1000;
    heading("Failover, from cutting the power of the aggregator's node");
    await victim.powerOff();
    await victim.waitUntilReady('Unknown');
    figure('Kubernetes marks the node unreachable', seconds(), { unit: 's' });
    await waitForSuccessor(victim);
    figure('the agents have found a new aggregator', seconds(), { unit: 's', atMost: 120 });
    await incidentIsOpen();
    figure('the open incident is back, with its pod', seconds(), { unit: 's' });
  } finally {
    await (tearDown ?? heal)();
  }
}
