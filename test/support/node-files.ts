import { chmodSync, mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A host's files under `root`. Every path is the host's own. */
export function hostFiles(root: string) {
  const path = (hostPath: string) => join(root, hostPath);
  const mkdir = (hostPath: string) => mkdirSync(path(hostPath), { recursive: true });
  const remove = (hostPath: string) => rmSync(path(hostPath), { recursive: true, force: true });

  /** An object is written as JSON. `ageMs` sets the modification time back. */
  function write(hostPath: string, content: string | Uint8Array | object, { mode = 0o644, ageMs = 0 } = {}) {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    mkdir(dirname(hostPath));
    writeFileSync(path(hostPath), isRaw ? content : JSON.stringify(content, null, 2), { mode });
    chmodSync(path(hostPath), mode);
    const time = new Date(Date.now() - ageMs);
    if (ageMs > 0) utimesSync(path(hostPath), time, time);
  }

  function link(hostPath: string, target: string) {
    mkdir(dirname(hostPath));
    remove(hostPath);
    symlinkSync(target, path(hostPath));
  }

  return { root, path, mkdir, remove, write, link };
}

export type HostFiles = ReturnType<typeof hostFiles>;

const BRIDGE = '/sys/devices/pci0000:00';

export interface PfOptions {
  vfs: number;
  /** The PCI bus, in two hex digits. */
  bus?: string;
  netdev?: string;
  /** A VF on vfio-pci has no netdev. */
  vfDriver?: string;
}

/** Lays out a NIC and its VFs as the kernel does, and gives the VFs' addresses. */
export function addPf(
  { write, link, mkdir }: HostFiles,
  { vfs, bus = '3b', netdev = 'ens1f0', vfDriver = 'iavf' }: PfOptions,
) {
  function device(address: string, driver: string, name: string) {
    write(`${BRIDGE}/${address}/class`, '0x020000\n');
    link(`/sys/bus/pci/devices/${address}`, `../../../devices/pci0000:00/${address}`);
    mkdir(`/sys/bus/pci/drivers/${driver}`);
    link(`${BRIDGE}/${address}/driver`, `../../../bus/pci/drivers/${driver}`);
    if (driver !== 'vfio-pci') mkdir(`${BRIDGE}/${address}/net/${name}`);
  }
  const pf = `0000:${bus}:00.0`;
  device(pf, 'ice', netdev);
  write(`${BRIDGE}/${pf}/sriov_totalvfs`, `${Math.max(vfs, 64)}\n`);
  write(`${BRIDGE}/${pf}/sriov_numvfs`, `${vfs}\n`);
  return Array.from({ length: vfs }, (_, index) => {
    const address = `0000:${bus}:${(1 + (index >> 3)).toString(16).padStart(2, '0')}.${index & 7}`;
    device(address, vfDriver, `${netdev}v${index}`);
    link(`${BRIDGE}/${pf}/virtfn${index}`, `../${address}`);
    link(`${BRIDGE}/${address}/physfn`, `../${pf}`);
    return address;
  });
}

export function removeVf({ remove }: HostFiles, address: string) {
  remove(`/sys/bus/pci/devices/${address}`);
  remove(`${BRIDGE}/${address}`);
}

/** A VF's netdev leaves the host's sysfs when it is moved into a pod. */
export function moveVfIntoPod({ remove, mkdir }: HostFiles, address: string) {
  remove(`${BRIDGE}/${address}/net`);
  mkdir(`${BRIDGE}/${address}/net`);
}
