import { createHash } from 'node:crypto';

export function klogHeader(level = 'E', time = Date.now()) {
  const iso = new Date(time).toISOString();
  return `${level}${iso.slice(5, 7)}${iso.slice(8, 10)} ${iso.slice(11, 23)}000    2211 kuberuntime_sandbox.go:72]`;
}

interface LineOptions {
  time?: number;
  error?: string;
}

/** One failed attempt of the pod `load/pod-ID`, with a sandbox id of its own. */
export function failureLine(id: string | number, { time, error = 'no IP addresses available' }: LineOptions = {}) {
  const sandbox = createHash('sha256').update(String(id)).digest('hex');
  const err = `rpc error: code = Unknown desc = failed to setup network for sandbox "${sandbox}": plugin type="bridge" failed (add): ${error}`;
  return `${klogHeader('E', time)} "Failed to create sandbox for pod" err=${JSON.stringify(err)} pod="load/pod-${id}"\n`;
}

/** The same, with an error that klog writes on several lines. */
export function multiLineFailure(id: string | number) {
  return `${klogHeader()} "Failed to create sandbox for pod" err=<\n\tfailed to setup network: first line\n\tsecond line\n > pod="load/pod-${id}"\n`;
}

export const quietLine = (count = 0) =>
  `${klogHeader('I')} "SyncLoop (PLEG): event for pod" pod="shop/web-${count}" event={"Type":"ContainerStarted"}\n`;

export const failureLines = (from: number, to: number, options?: LineOptions) =>
  Array.from({ length: to - from + 1 }, (_, index) => failureLine(from + index, options)).join('');

export const podNames = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => `pod-${from + index}`);
