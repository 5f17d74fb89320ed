import { eventually } from '../support/wait.ts';
import { createStretches, LINES_PER_ATTEMPT } from './agent-lines.ts';
import type { LogKind, Rig } from './agent-rig.ts';
import { childrenOf, cpuSeconds, mebibytes } from '../support/usage.ts';
import { figure } from './report.ts';

/** One attempt in this many lines makes 1% of them failures. */
const STRETCH = 100 * LINES_PER_ATTEMPT;
const STRETCHES_PER_WRITE = 25;
const FAILING_PODS = 50;

const unit = 'lines';

async function addFollower(rig: Rig, logKind: LogKind) {
  // The agent reads faster than an aggregator takes failures, and a full spool would drop some.
  const { agent, log } = await rig.addNode(`following-${logKind}`, logKind, { spoolSize: '64Mi' });
  const stretches = createStretches(STRETCH - LINES_PER_ATTEMPT, (attempt) => attempt % FAILING_PODS);
  async function write(lines: number) {
    for (let at = 0; at < lines; at += STRETCH * STRETCHES_PER_WRITE) await log(stretches.next(STRETCHES_PER_WRITE));
  }
  async function checkCounted() {
    const attempts = await rig.attempts();
    if (attempts === stretches.attempts()) return;
    const { dropped } = (await rig.reader.api('status')).agents;
    throw new Error(`${attempts} of ${stretches.attempts()} attempts arrived; the spool dropped ${dropped} failures`);
  }
  /** The whole CPU time of each process, from the start of `work` until the aggregator has counted every attempt. */
  async function cost(pids: number[], work: () => unknown) {
    const before = pids.map(cpuSeconds);
    await work();
    await eventually(checkCounted, { timeoutMs: 180_000, everyMs: 200 });
    return pids.map((pid, index) => cpuSeconds(pid) - before[index]);
  }
  return { pid: agent.pid, write, cost, peak: () => `peak ${mebibytes(agent.pid, 'VmHWM').toFixed(0)} MiB` };
}

export async function measureFile(rig: Rig, lines = 4_000_000) {
  const { pid, write, cost, peak } = await addFollower(rig, 'file');
  const [own] = await cost([pid], () => write(lines));
  figure('from a file, per CPU-second of the agent', lines / own, { unit, atLeast: 1_000_000, note: peak() });
}

/**
 * journald writes far slower than the agent reads, and at its pace what the agent spends each second outweighs what it
 * spends on each line. So the rate is taken on a backlog, made while journalctl is held; the other is shown beside it.
 */
export async function measureJournal(rig: Rig, lines = 1_000_000, liveLines = 100_000) {
  const { pid, write, cost, peak } = await addFollower(rig, 'journal');
  const [journalctl] = childrenOf(pid);
  if (journalctl === undefined) throw new Error('journalctl is not running');
  process.kill(journalctl, 'SIGSTOP');
  await write(lines);
  const [own, child] = await cost([pid, journalctl], () => process.kill(journalctl, 'SIGCONT'));
  figure('from a journal, per CPU-second of the agent', lines / own, { unit, atLeast: 400_000, note: peak() });
  figure("the same, with journalctl's own CPU time", lines / (own + child), { unit });

  const startedAt = performance.now();
  const [live] = await cost([pid], () => write(liveLines));
  const note = `${Math.round((1000 * liveLines) / (performance.now() - startedAt))} a second`;
  figure('the agent alone, at the pace at which journald writes', liveLines / live, { unit, note });
}
