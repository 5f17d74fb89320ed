import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { CNIWATCH, cniwatch } from '../../support/cli.ts';
import { ownFindings, test } from '../../support/node-checks.ts';

/** As over ssh: the file comes on stdin, far from any node_modules. */
function standalone(args: string[], cwd: string) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(process.execPath, ['-', ...args], { cwd }, (error, stdout, stderr) =>
      resolve({ status: Number(error?.code ?? 0), stdout, stderr }),
    );
    child.stdin.end(readFileSync(CNIWATCH.replace(/\.cjs$/, '-node.cjs')));
  });
}

describe.concurrent('node --local', () => {
  test('names the fault and its fix, and the one file says the same', async ({ makeNode }) => {
    const node = await makeNode();
    node.write('/etc/hostname', 'Worker-3\n');
    node.removeBinary('host-local');
    const flags = ['--host-root', node.root, '-o', 'json'];
    for (const { status, stdout } of await Promise.all([
      cniwatch(['node', '--local', ...flags]),
      standalone(flags, node.root),
    ])) {
      const { name, readiness, findings, facts } = JSON.parse(stdout);
      expect({ status, name, readiness }).toEqual({ status: 1, name: 'worker-3', readiness: 'broken' });
      expect(ownFindings(findings)).toMatchObject([
        { cause: 'cni-binary-missing', remedy: expect.arrayContaining([expect.anything()]) },
      ]);
      expect(facts.runtime.status).toBe('ok');
    }
  });

  test('with no runtime it is unknown, which exits 0 with a note', async ({ makeNode }) => {
    const node = await makeNode({ runtime: 'none' });
    const { status, stdout, stderr } = await cniwatch(['node', '--local', '--host-root', node.root, '-o', 'json']);
    expect({ status, readiness: JSON.parse(stdout).readiness }).toEqual({ status: 0, readiness: 'unknown' });
    expect(stderr).toMatch(/unknown.*Runtime/);
  });

  test('a host root that is not there, or a bad flag, is one line and exit 2', async ({ makeNode }) => {
    const { root } = await makeNode({ runtime: 'none' });
    const results = await Promise.all([
      cniwatch(['node', '--local', '--host-root', `${root}/nowhere`]),
      standalone(['node', '--local', '--host-root', root, '--cni-conf-dir', 'relative'], root),
    ]);
    expect(results).toMatchObject([
      { status: 2, stdout: '', stderr: expect.stringMatching(/^error: .*nowhere is not a directory\n$/) },
      { status: 2, stdout: '', stderr: expect.stringMatching(/^error: .*absolute path.*\n$/) },
    ]);
  });
});
