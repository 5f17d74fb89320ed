import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Pf, Vf } from '../../core/model/facts.ts';
import type { HostRoot } from '../host-root.ts';
import { listNames, orNull, valueOf } from './files.ts';

export const PCI_DEVICES = '/sys/bus/pci/devices';

// Reads are synchronous: for files this small, the thread pool would cost five times the CPU.
const linkName = (path: string): string | null => orNull(() => basename(readlinkSync(path)));
const attribute = (path: string): string | null => orNull(() => readFileSync(path, 'utf8').trim());

/** A VF has no netdev here while it is inside a pod, or bound to vfio-pci. */
function bindings(directory: string): Pick<Vf, 'driver' | 'netdev'> {
  const netdev = existsSync(`${directory}/net`) ? orNull(() => readdirSync(`${directory}/net`).sort()[0]) : null;
  return { driver: linkName(`${directory}/driver`), netdev: netdev ?? null };
}

function readVfs(pf: string): Vf[] {
  const vfs = (orNull(() => readdirSync(pf)) ?? []).flatMap((name) => {
    const address = /^virtfn\d+$/.test(name) ? linkName(`${pf}/${name}`) : null;
    // The kernel keeps a VF beside its PF.
    const directory = `${dirname(pf)}/${address}`;
    if (address === null || !existsSync(directory)) return [];
    return [
      { index: Number(name.slice('virtfn'.length)), address, ...bindings(directory), resource: null, owner: null },
    ];
  });
  return vfs.sort((a, b) => a.index - b.index);
}

function readPf(host: HostRoot, path: string): Pf[] {
  const found = host.resolve(path);
  if (found.status !== 'found' || !existsSync(`${found.local}/sriov_totalvfs`)) return [];
  const totalVfs = Number(attribute(`${found.local}/sriov_totalvfs`));
  const vfs = readVfs(found.local);
  // Disks and GPUs can do SR-IOV too.
  const isNic = attribute(`${found.local}/class`)?.startsWith('0x02') ?? true;
  if (!Number.isSafeInteger(totalVfs) || totalVfs <= 0 || (!isNic && vfs.length === 0)) return [];
  return [{ address: basename(found.real), ...bindings(found.local), totalVfs, vfs }];
}

/** Throws, with the reason, when sysfs cannot be read. */
export function readPfs(host: HostRoot): Pf[] {
  const listing = listNames(host, PCI_DEVICES);
  if (listing.status === 'unknown') throw new Error(listing.reason);
  if (listing.status === 'missing') {
    return (valueOf(listNames(host, '/sys/class/net')) ?? [])
      .sort()
      .flatMap((name) => readPf(host, `/sys/class/net/${name}/device`));
  }
  // Resolving a path inside the host root is the costly part, and a VF is found through its PF.
  const candidates = listing.value.filter((address) => !existsSync(`${listing.local}/${address}/physfn`));
  return candidates.sort().flatMap((address) => readPf(host, `${PCI_DEVICES}/${address}`));
}
