import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { sandboxFailure } from '../aggregator/faults.ts';
import { CNIWATCH } from '../support/cli.ts';
import { connectFakeAgent } from '../support/fake-agent.ts';
import { tempDir } from '../support/temp.ts';
import { eventually } from '../support/wait.ts';

const DISK_BYTES = 2 ** 21;
const PRIVATELY = ['--map-root-user', '--mount'];

/** The aggregator on a small tmpfs that only it sees, which is full from the start. */
async function startOnFullDisk() {
  try {
    execFileSync('unshare', [...PRIVATELY, 'true']);
  } catch {
    throw new Error('this test mounts a tmpfs: run it as root, or allow unprivileged user namespaces');
  }
  const directory = tempDir();
  const script = `mount -t tmpfs -o size=${DISK_BYTES} none "$0" && head -c ${DISK_BYTES} /dev/zero > "$0/filler" && exec "$@"`;
  const flags = ['--no-kubernetes', '--listen=127.0.0.1:0', '--heartbeat=5m', `--data-dir=${directory}`];
  const command = [process.execPath, CNIWATCH, 'aggregator', ...flags];
  const child = spawn('unshare', [...PRIVATELY, 'sh', '-c', script, directory, ...command]);
  onTestFinished(async () => void (child.kill('SIGKILL') && (await once(child, 'exit'))));
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  await eventually(() => expect(log).toContain('listening'));
  return { port: /"port":(\d+)/.exec(log)![1], filler: `/proc/${child.pid}/root${directory}/filler` };
}

test('on a disk that is full at the start, and again later, diagnosis goes on and the store catches up', async () => {
  const { port, filler } = await startOnFullDisk();
  const get = async (path: string) => (await fetch(`http://127.0.0.1:${port}/api/v1/${path}`)).json();
  const agent = await connectFakeAgent(`ws://127.0.0.1:${port}`, 'n1');

  for (const podCount of [1, 2]) {
    agent.fail([sandboxFailure('n1', 'shop', `web-${podCount}`, Date.now())]);
    await agent.delivered('received');
    await eventually(async () => expect((await get('status')).warnings.join()).toMatch(/failing .*disk is full/));
    expect((await get('incidents')).incidents).toMatchObject([{ podCount }]);
    expect(agent.latest('ack')?.committed ?? 0).toBe(podCount - 1);

    rmSync(filler);
    await agent.delivered();
    expect((await get('status')).store.error).toBeNull();
    expect(() => writeFileSync(filler, Buffer.alloc(DISK_BYTES))).toThrow('ENOSPC');
  }
});
