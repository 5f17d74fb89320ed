import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CNIWATCH } from '../support/cli.ts';
import { writeKubeletLog } from '../support/kubelet-log.ts';
import { figure, heading, median } from './report.ts';

const LINES = 1_000_000;
const LONGER = 4;
const ROUNDS = 7;
const TARGET = { times: 6, mebibytes: 150, growth: 1.1 };

/** Output goes to a pipe, since grep stops at its first match when it writes to /dev/null. */
function timed(command: string[]) {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const { stdout, stderr } = spawnSync('bash', ['-c', script, 'bash', ...command], { encoding: 'utf8' });
  const [wall, user, system] = stderr.trim().split('\n').at(-1)!.replaceAll(',', '.').split(' ').map(Number);
  return { stdout, stderr, wall, cpu: user + system };
}

function explain(log: string, lines: number, peakReporter: string) {
  const result = timed([process.execPath, '-r', peakReporter, CNIWATCH, 'explain', '-o', 'json', log]);
  const [{ cause, attempts }] = JSON.parse(result.stdout).incidents;
  if (cause !== 'ipam-exhausted' || attempts !== lines / 400) throw new Error(`explain found ${attempts} of ${cause}`);
  return { ...result, mebibytes: Number(/peak (\d+)/.exec(result.stderr)![1]) / 1024 };
}

function compare(log: string, layout: 'klog' | 'syslog', peakReporter: string) {
  writeKubeletLog(log, { lines: LINES, layout });
  const rounds = Array.from({ length: ROUNDS }, () => ({
    grep: timed(['grep', '-ciE', 'sandbox|network|cni', log]),
    explain: explain(log, LINES, peakReporter),
  }));
  const input = `${layout}, ${Math.round(statSync(log).size / 2 ** 20)} MiB`;
  for (const measure of ['wall', 'cpu'] as const) {
    const [grep, ours] = (['grep', 'explain'] as const).map((name) =>
      median(rounds.map((round) => round[name][measure])),
    );
    const note = `${ours.toFixed(2)} s against ${grep.toFixed(2)} s`;
    // The target is on how long the user waits. CPU time adds V8's compiler and collector threads.
    const target = measure === 'wall' ? { atMost: TARGET.times } : {};
    figure(`${input}: ${measure} time against grep`, ours / grep, { unit: 'times', ...target, note });
  }
  const peak = Math.max(...rounds.map((round) => round.explain.mebibytes));
  figure(`${input}: peak memory`, peak, { unit: 'MiB', atMost: TARGET.mebibytes });
  return peak;
}

/** `explain` on a long kubelet log against grep. They take turns, so that a busy machine slows them alike. */
export async function run() {
  const directory = mkdtempSync(join(tmpdir(), 'cw-bench-'));
  const [log, peakReporter] = [join(directory, 'kubelet.log'), join(directory, 'peak.cjs')];
  try {
    writeFileSync(peakReporter, "process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS));");
    heading(`explain, a million lines with 1% failures, median of ${ROUNDS} runs`);
    compare(log, 'syslog', peakReporter);
    const peak = compare(log, 'klog', peakReporter);
    writeKubeletLog(log, { lines: LINES * LONGER });
    const { mebibytes } = explain(log, LINES * LONGER, peakReporter);
    const growth = { unit: 'times', atMost: TARGET.growth, note: `${mebibytes.toFixed(0)} MiB` };
    figure(`klog, ${LONGER} times as long: peak memory`, mebibytes / peak, growth);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
