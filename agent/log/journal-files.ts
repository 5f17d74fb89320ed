import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type HostRoot, systemErrorText } from '../host-root.ts';

const DIRECTORIES = ['/var/log/journal', '/run/log/journal'];

export interface JournalDirectory {
  path: string;
  local: string;
  /** Changes when the directory is made anew, which a running journalctl does not notice. */
  identity: string;
}

/** When journald last wrote there, or null. Its files are in a directory named by the machine id. */
function lastWritten(local: string): number | null {
  const machines = readdirSync(local, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const times = [local, ...machines.map(({ name }) => join(local, name))].flatMap((directory) => {
    const file = join(directory, 'system.journal');
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats) accessSync(file, constants.R_OK);
    return stats ? [stats.mtimeMs] : [];
  });
  return times.length > 0 ? Math.max(...times) : null;
}

/** The persistent or the volatile journal, whichever journald writes to now; else why there is none. */
export function findJournal(root: HostRoot): JournalDirectory | { reason: string } {
  let reason = `there is no journal in ${DIRECTORIES.join(' or ')}; if kubelet logs to a file, give --kubelet-log`;
  let newest: { directory: JournalDirectory; time: number } | undefined;
  for (const path of DIRECTORIES) {
    const found = root.resolve(path);
    if (found.status === 'unknown') reason = found.reason;
    if (found.status !== 'found') continue;
    try {
      const time = lastWritten(found.local);
      if (time === null || (newest && newest.time >= time)) continue;
      const identity = `${path} ${found.stats.ino} ${found.stats.birthtimeMs}`;
      newest = { directory: { path, local: found.local, identity }, time };
    } catch (error) {
      reason = `cannot read the journal in ${path}: ${systemErrorText(error)}`;
    }
  }
  return newest?.directory ?? { reason };
}
