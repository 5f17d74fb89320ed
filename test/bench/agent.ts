import { measureFile, measureJournal } from './agent-log.ts';
import { measureMemory, measureUpkeep } from './agent-rest.ts';
import { PODS, VFS, withRig } from './agent-rig.ts';
import { heading } from './report.ts';
import { nodeVersion } from './runtime.ts';

/** What the built agent costs a node. BENCH_NODE names another Node.js to run it with. */
export async function run() {
  heading(`Agent on Node.js ${nodeVersion()}: at rest, with ${PODS} pods and ${VFS} VFs`);
  await withRig(async (rig) => {
    const reports = await Promise.all([measureMemory(rig), measureUpkeep(rig, 'journal'), measureUpkeep(rig, 'file')]);
    for (const report of reports) report();
  });
  heading('Agent: following a log with 1% failures');
  await withRig(measureFile);
  await withRig(measureJournal);
}
