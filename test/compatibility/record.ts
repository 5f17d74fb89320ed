// Records this version's database and wire session from real processes, for later versions to be tested against.
import { appendFileSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { deepEqual, ok } from 'node:assert/strict';
import { DATABASE_FILE } from '../../aggregator/store/open.ts';
import { VERSION } from '../../core/version.ts';
import { buildAll } from '../../scripts/bundles.ts';
import { failureLines } from '../support/kubelet-lines.ts';
import { createNode, KUBELET_LOG } from '../support/node.ts';
import { freePort } from '../support/ports.ts';
import { startAgent, startAggregator } from '../support/processes.ts';
import { startRelay } from '../support/relay.ts';
import { eventually } from '../support/wait.ts';
import { essence } from './essence.ts';

const NO_BRIDGE = 'failed to find plugin "bridge" in path [/opt/cni/bin]';
const output = fileURLToPath(new URL(`fixtures/${VERSION}`, import.meta.url));

await buildAll();
const scratch = mkdtempSync(join(tmpdir(), 'cw-'));
// Nothing listens at the webhook, so that the outbox has entries.
const webhookUrl = `http://127.0.0.1:${await freePort()}`;
const aggregator = await startAggregator({ dataDir: scratch, hold: '0', heartbeat: '2s', webhookUrl });
const frames: Array<{ node: string; text: string }> = [];
const relay = await startRelay(aggregator.wsUrl, (text, node) => frames.push({ node, text }));
const members = await Promise.all(
  ['n1', 'n2', 'n3', 'n4'].map(async (nodeName) => {
    const node = await createNode();
    node.addPod({ name: `steady-${nodeName}` });
    const flags = { nodeName, hostRoot: node.root, stateDir: join(scratch, nodeName), kubeletLog: KUBELET_LOG };
    return { node, agent: startAgent({ aggregator: relay.url, ...flags }) };
  }),
);
const [first, second, third, fourth] = members.map(({ node }) => node);
const incidents = async () => (await aggregator.api('incidents?all=true')).incidents;
const until = (expected: string[]) =>
  eventually(async () =>
    deepEqual(
      (await incidents()).map((each) => `${each.state} ${each.scope} ${each.podCount}`),
      expected,
    ),
  );

try {
  await eventually(async () => deepEqual((await aggregator.api('status')).nodes.ready, 4));
  fourth.removeConfig();
  await until(['open node 0']);
  fourth.writeConfig();
  await until(['resolved node 0']);
  first.removeBinary('bridge');
  second.removeBinary('bridge');
  await until(['open node 0', 'open node 0', 'resolved node 0']);
  third.removeBinary('bridge');
  appendFileSync(first.path(KUBELET_LOG), failureLines(1, 3, { error: NO_BRIDGE }));
  await until(['open cluster 3', 'resolved node 0']);

  const silence = { node: 'n4', endsAt: new Date(Date.now() + 3_600_000).toISOString(), comment: 'new NIC' };
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(silence) };
  ok((await fetch(`${aggregator.url}/api/v1/silences`, request)).ok);
  const [, queued] = /notifications_queued.* (\d+)$/m.exec(await (await fetch(`${aggregator.url}/metrics`)).text())!;
  const expected = {
    time: Date.now(),
    incidents: (await incidents()).map((each) => ({ id: each.id, mergedIds: each.mergedIds, ...essence(each) })),
    silences: (await aggregator.api('silences')).silences,
    queuedNotifications: Number(queued),
  };
  const session = frames.map((frame) => `${JSON.stringify(frame)}\n`).join('');
  await aggregator.stop();

  mkdirSync(output, { recursive: true });
  copyFileSync(join(scratch, DATABASE_FILE), join(output, DATABASE_FILE));
  writeFileSync(join(output, 'session.jsonl'), session);
  writeFileSync(join(output, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`);
  console.error(`recorded ${output}`);
} finally {
  await Promise.all([aggregator.stop(), ...members.map(({ agent, node }) => agent.stop().then(node.close))]);
  relay.close();
  rmSync(scratch, { recursive: true });
}
