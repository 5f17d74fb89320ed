import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cniwatch } from '../support/cli.ts';
import { startJournald } from '../support/journald.ts';
import { failureLine, multiLineFailure, quietLine } from '../support/kubelet-lines.ts';
import { tempDir } from '../support/temp.ts';
import { eventually } from '../support/wait.ts';

test("bundle --local takes kubelet's failures from a real journal, and explain reads them back", async () => {
  const root = tempDir();
  const journald = await startJournald(root);
  onTestFinished(async () => void (await journald.stop()));
  await journald.write(failureLine('other'), 'sshd');
  await journald.write(quietLine() + failureLine(1) + multiLineFailure(2));

  await eventually(async () => {
    const file = join(tempDir(), 'node.tar.gz');
    expect((await cniwatch(['bundle', '--local', '--host-root', root, '-f', file])).status).toBe(0);
    const { incidents } = JSON.parse((await cniwatch(['explain', file, '-o', 'json'])).stdout);
    const pods = incidents.flatMap(({ pods }: { pods: Array<{ name: string }> }) => pods.map(({ name }) => name));
    expect(pods.sort()).toEqual(['pod-1', 'pod-2']);
    expect(JSON.stringify(incidents)).toContain('second line');
  });
});
