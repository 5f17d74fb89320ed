// Like sriov-cni, it needs the address of a free VF, and records who holds it. It moves no link.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { runPlugin, sandboxId } from './cni.ts';

const STATE = '/var/lib/cni/sriov';
const cached = `${STATE}/${sandboxId}-${process.env.CNI_IFNAME}`;
const owner = (address: string) => `${STATE}/pci/${address}`;

function refusal(address?: string) {
  if (!address) return 'LoadConf(): VF pci addr is required';
  const physfn = `/sys/bus/pci/devices/${address}/physfn/net`;
  if (!existsSync(physfn))
    return `LoadConf(): failed to get VF information: "lstat ${physfn}: no such file or directory"`;
  const isHeld = existsSync(owner(address)) && existsSync(readFileSync(owner(address), 'utf8'));
  return isHeld ? `pci address ${address} is already allocated` : null;
}

void runPlugin({
  ADD(config) {
    const reason = refusal(config.deviceID);
    if (reason) throw new Error(`SRIOV-CNI failed to load netconf: ${reason}`);
    mkdirSync(`${STATE}/pci`, { recursive: true });
    writeFileSync(owner(config.deviceID), process.env.CNI_NETNS ?? '', { mode: 0o600 });
    writeFileSync(cached, JSON.stringify(config), { mode: 0o600 });
  },
  DEL() {
    if (!existsSync(cached)) return;
    rmSync(owner(JSON.parse(readFileSync(cached, 'utf8')).deviceID), { force: true });
    rmSync(cached);
  },
});
