import { readdirSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { eventually } from '../support/wait.ts';
import { createStretches } from './agent-lines.ts';
import { CONFIG, PODS, type Rig, VFS, withRig } from './agent-rig.ts';
import { childrenOf, cpuSeconds, mebibytes } from '../support/usage.ts';
import { figure, heading, median } from './report.ts';
import { nodeVersion } from './runtime.ts';

const MINUTES = 15;
/** The heap has found its working size by then. */
const WARM_UP_MINUTES = 3;
const COMPARED_MINUTES = 3;
const FLAT = 1.05;

const ATTEMPTS_PER_SECOND = 25;
const FAILING_PODS = 50;
const REPLACED_PER_SECOND = 2;
const CONFIG_EVERY_SECONDS = 5;

type Subject = Awaited<ReturnType<Rig['addNode']>>;

/** Replaces pods that have no VF, oldest first. */
function churn({ node, pods }: Subject, second: number) {
  for (const [index, pod] of pods.splice(VFS, REPLACED_PER_SECOND).entries()) {
    node.removePod(pod);
    pods.push(node.addPod({ namespace: pod.namespace, name: `job-${second}-${index}` }));
  }
}

/** In turn: broken, a version never seen before, removed, and healthy. */
function changeConfig({ node }: Subject, turn: number) {
  if (turn % 4 === 0) node.writeConfig(`{ "cniVersion": "1.0.0", "name": "pods-${turn}`);
  else if (turn % 4 === 1) node.writeConfig({ ...CONFIG, revision: turn });
  else if (turn % 4 === 2) node.removeConfig();
  else node.writeConfig(CONFIG);
}

async function storm(rig: Rig) {
  const subject = await rig.addNode('stormy', 'journal');
  const { pid } = subject.agent;
  // Every minute other pods fail, and every message is new.
  const podOf = (attempt: number) =>
    FAILING_PODS * Math.floor(attempt / (60 * ATTEMPTS_PER_SECOND)) + (attempt % FAILING_PODS);
  const stretches = createStretches(4, podOf);
  const samples: Array<{ resident: number; child: number; descriptors: number }> = [];
  const [startedAt, cpuBefore] = [performance.now(), cpuSeconds(pid)];
  for (let second = 0; second < MINUTES * 60; second++) {
    await subject.log(stretches.next(ATTEMPTS_PER_SECOND));
    churn(subject, second);
    if (second % CONFIG_EVERY_SECONDS === 0) changeConfig(subject, second / CONFIG_EVERY_SECONDS);
    await pause(startedAt + (second + 1) * 1000 - performance.now());
    const child = childrenOf(pid).reduce((sum, each) => sum + mebibytes(each, 'RssAnon'), 0);
    samples.push({ resident: mebibytes(pid), child, descriptors: readdirSync(`/proc/${pid}/fd`).length });
    if (second % 60 === 59) {
      const counted = `${await rig.attempts()} of ${stretches.attempts()} attempts counted`;
      console.log(`  minute ${(second + 1) / 60}: ${mebibytes(pid).toFixed(1)} MiB, ${counted}`);
    }
  }
  const cpu = (cpuSeconds(pid) - cpuBefore) / (MINUTES * 60);
  await eventually(subject.checkHealthy, { timeoutMs: 60_000, everyMs: 1000 });

  const early = samples.slice(WARM_UP_MINUTES * 60, (WARM_UP_MINUTES + COMPARED_MINUTES) * 60);
  const late = samples.slice(-COMPARED_MINUTES * 60);
  const ends = (key: keyof (typeof samples)[number]) => [early, late].map((part) => median(part.map((at) => at[key])));
  const [before, after] = ends('resident');
  const note = `${before.toFixed(1)} to ${after.toFixed(1)} MiB`;
  figure('resident memory, minutes 13 to 15 against 4 to 6', after / before, { unit: 'times', atMost: FLAT, note });
  figure('peak resident memory', Math.max(...samples.map(({ resident }) => resident)), { unit: 'MiB' });
  figure('journalctl, without the journal files that it maps', ends('child')[1], { unit: 'MiB' });
  const [fewer, more] = ends('descriptors');
  figure('growth in open descriptors', more - fewer, { atMost: 2, note: `from ${fewer}` });
  figure('CPU', 100 * cpu, { unit: '% of a core' });
  const written = stretches.attempts();
  figure('attempts that the aggregator counted', await rig.attempts(), { atLeast: written, atMost: written });
}

/** Whether the agent's memory stays flat while pods fail, come and go, and the CNI config keeps changing. */
export async function run() {
  heading(`Agent on Node.js ${nodeVersion()}: a storm of ${MINUTES} minutes, with ${PODS} pods and ${VFS} VFs`);
  await withRig(storm);
}
