import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { requireProgram } from './tools.ts';
import { eventually } from './wait.ts';

const JOURNALD = '/lib/systemd/systemd-journald';
const SETTINGS = '[Journal]\nReadKMsg=no\nAudit=\nRateLimitBurst=0\nRuntimeMaxUse=1G\nRuntimeKeepFree=0\n';
const BOOT = `mount --bind "$1/machine-id" /etc/machine-id && mount --bind "$1/var/log" /var/log &&
  mount --bind "$1/run" /run && { [ -z "$2" ] || mount --bind "$1/cgroup" "/proc/$2/cgroup"; } && exec ${JOURNALD}`;

/**
 * The real journald, in namespaces of its own, with `root`'s run and var/log for the machine's.
 * With `unit`, it sees this process in that unit's cgroup.
 */
export async function startJournald(root: string, unit?: string) {
  requireProgram('journalctl', 'services');
  if (!existsSync(JOURNALD)) throw new Error(`${JOURNALD} is missing: run scripts/setup.sh services`);
  const directories = ['run/log/journal', 'run/systemd/journal', 'run/systemd/journald.conf.d', 'var/log'];
  for (const directory of directories) mkdirSync(join(root, directory), { recursive: true });
  writeFileSync(join(root, 'run/systemd/journald.conf.d/test.conf'), SETTINGS);
  writeFileSync(join(root, 'machine-id'), '0123456789abcdef0123456789abcdef\n');
  if (unit) writeFileSync(join(root, 'cgroup'), `1:name=systemd:/system.slice/${unit}\n0::/system.slice/${unit}\n`);
  const socket = join(root, 'run/systemd/journal/stdout');
  rmSync(socket, { force: true });

  const namespaces = ['--mount', '--net', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
  try {
    execFileSync('unshare', [...namespaces, 'true'], { stdio: 'pipe' });
  } catch {
    throw new Error('journald needs a mount namespace: run this test as root, or allow user namespaces');
  }
  const child = spawn('unshare', [...namespaces, 'sh', '-c', BOOT, 'sh', root, unit ? String(process.pid) : ''], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'close');
  let complaints = '';
  child.stderr.on('data', (chunk) => (complaints += chunk));
  // The socket exists a moment before it accepts.
  const probe = () => {
    const stream = connect(socket);
    return once(stream, 'connect').finally(() => stream.destroy());
  };
  await eventually(probe).catch(() => {
    throw new Error(`journald did not start: ${complaints}`);
  });

  return {
    /** As a program's standard output does. */
    async write(text: string | Buffer, identifier = 'kubelet') {
      const stream = connect({ path: socket, allowHalfOpen: true });
      stream.write(`${identifier}\n\n6\n0\n0\n0\n0\n`);
      await new Promise((resolve) => stream.end(text, () => resolve(null)));
      stream.destroy();
    },
    /** Moves the journal from run to var/log, as at the end of a boot. */
    persist() {
      mkdirSync(join(root, 'var/log/journal'), { recursive: true });
      child.kill('SIGUSR1');
    },
    rotate: () => child.kill('SIGUSR2'),
    stop: () => (child.kill('SIGTERM'), exited),
  };
}
