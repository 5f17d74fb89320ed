import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ClusterNode } from '../harness/node.ts';

/** What the node, and so the agent, sees at /sys/bus/pci. */
export const pciDirectory = (node: ClusterNode) => join(node.home, 'disk/sys/bus/pci');

function addFunction(node: ClusterNode, address: string, driver: string, netdev: string | null) {
  const device = join(pciDirectory(node), 'devices', address);
  mkdirSync(netdev ? join(device, 'net', netdev) : device, { recursive: true });
  mkdirSync(join(pciDirectory(node), 'drivers', driver), { recursive: true });
  symlinkSync(`../../drivers/${driver}`, join(device, 'driver'));
  writeFileSync(join(device, 'vendor'), '0x8086\n');
  writeFileSync(join(device, 'class'), '0x020000\n');
  return device;
}

/** A simulated SR-IOV card. Add it before the device plugin starts, which like the real one looks only once. */
export function addNic(node: ClusterNode, { bus = '3b', netdev = 'ens1f0', vfs = 4, vfDriver = 'iavf' } = {}) {
  const address = `0000:${bus}:00.0`;
  const pf = addFunction(node, address, 'ice', netdev);
  const vfAddresses = Array.from({ length: vfs }, (_, index) => {
    const vfAddress = `0000:${bus}:${(1 + (index >> 3)).toString(16).padStart(2, '0')}.${index % 8}`;
    const vf = addFunction(node, vfAddress, vfDriver, vfDriver === 'vfio-pci' ? null : `${netdev}v${index}`);
    symlinkSync(`../${address}`, join(vf, 'physfn'));
    symlinkSync(`../${vfAddress}`, join(pf, `virtfn${index}`));
    return vfAddress;
  });
  writeFileSync(join(pf, 'sriov_numvfs'), `${vfs}\n`);
  writeFileSync(join(pf, 'sriov_totalvfs'), '128\n');

  /** As writing 0 to sriov_numvfs does. */
  const removeVfs = () => {
    writeFileSync(join(pf, 'sriov_numvfs'), '0\n');
    for (const [index, vfAddress] of vfAddresses.entries()) {
      rmSync(join(pf, `virtfn${index}`));
      rmSync(join(pf, '..', vfAddress), { recursive: true });
    }
  };
  return { address, vfs: vfAddresses, removeVfs };
}

export function removeNics(node: ClusterNode) {
  const devices = join(pciDirectory(node), 'devices');
  for (const address of readdirSync(devices)) rmSync(join(devices, address), { recursive: true });
}
