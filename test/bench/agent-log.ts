import { eventually } from '../support/wait.ts';
import { createStretches, LINES_PER_ATTEMPT } from './agent-lines.ts';
import type { LogKind, Rig } from './agent-rig.ts';
import { childrenOf, cpuSeconds, mebibytes } from '../support/usage.ts';
import { figure } from './report.ts';

/** One attempt in this many lines makes 1% of them failures. */
const STRETCH = 100 * LINES_PER_ATTEMPT;
const STRETCHES_PER_WRITE = 25;
const FAILING_PODS = 50;

const PLANS = {
  file: { lines: 4_000_000, target: 1_000_000 },
  journal: { lines: 1_000_000, target: 400_000 },
};

/** The agent's whole CPU time, from the first line being written until the aggregator has counted every attempt. */
export async function measureFollowing(rig: Rig, logKind: LogKind) {
  const { lines, target } = PLANS[logKind];
  const { agent, log } = await rig.addNode(`following-${logKind}`, logKind);
  const stretches = createStretches(STRETCH - LINES_PER_ATTEMPT, (attempt) => attempt % FAILING_PODS);
  const children = await eventually(() => {
    const found = childrenOf(agent.pid);
    if (logKind === 'journal' && found.length === 0) throw new Error('journalctl is not running');
    return found;
  });
  const totals = () => [agent.pid, ...children].map(cpuSeconds);
  const before = totals();
  while (stretches.attempts() * STRETCH < lines) await log(stretches.next(STRETCHES_PER_WRITE));
  const counted = async () => {
    const attempts = await rig.attempts();
    if (attempts !== stretches.attempts()) throw new Error(`${attempts} of ${stretches.attempts()} attempts arrived`);
  };
  await eventually(counted, { timeoutMs: 180_000, everyMs: 200 });
  const [own, child] = totals().map((total, index) => total - before[index]);

  const unit = 'lines';
  const note = `peak ${mebibytes(agent.pid, 'VmHWM').toFixed(0)} MiB`;
  figure(`from a ${logKind}, per CPU-second of the agent`, lines / own, { unit, atLeast: target, note });
  if (logKind === 'journal') figure("the same, with journalctl's own CPU time", lines / (own + child), { unit });
}
