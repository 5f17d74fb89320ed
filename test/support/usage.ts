import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

const read = (pid: number, file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8');

/** User and system time of all its threads, without its children's. */
export function cpuSeconds(pid: number) {
  const fields = read(pid, 'stat').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

/** `VmRSS` is all that is resident, `VmHWM` its peak, and `RssAnon` the part that no file backs. */
export const mebibytes = (pid: number, field: 'VmRSS' | 'VmHWM' | 'RssAnon' = 'VmRSS') =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(read(pid, 'status'))![1]) / 1024;

export const childrenOf = (pid: number) => read(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
