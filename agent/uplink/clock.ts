import { readFileSync } from 'node:fs';

/** How the node's clock was set: `epoch` is what it says the time of boot was, so it moves when the clock jumps. */
export interface ClockSetting {
  boot: string;
  epoch: number;
}

const JUMP_MS = 2000;

function readBootId(): string {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8);
  } catch {
    return `pid ${process.pid}`;
  }
}

const boot = readBootId();
const sinceBoot = (): number => Number(process.hrtime.bigint() / 1_000_000n);

export const clockSetting = (): ClockSetting => ({ boot, epoch: Date.now() - sinceBoot() });

export const isSameSetting = (a: ClockSetting, b: ClockSetting): boolean =>
  a.boot === b.boot && Math.abs(a.epoch - b.epoch) < JUMP_MS;

/** What a clock that was set so would say now. Failures that waited in the spool keep their age across a jump. */
export const nowBy = (setting: ClockSetting): number =>
  setting.boot === boot ? Math.max(0, setting.epoch + sinceBoot()) : Date.now();
