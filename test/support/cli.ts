import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const CNIWATCH = fileURLToPath(new URL('../../dist/cniwatch.cjs', import.meta.url));

export interface CliResult {
  status: number;
  stdout: string;
  stderr: string;
}

/** Runs the built CLI to its end. It sees no kubeconfig unless `env` gives one. */
export function cniwatch(args: string[], { input = '' as string | Buffer, env = {} } = {}) {
  return new Promise<CliResult>((resolve, reject) => {
    const options = { env: { ...process.env, KUBECONFIG: '/nonexistent', ...env }, maxBuffer: 256 * 2 ** 20 };
    const child = execFile(process.execPath, [CNIWATCH, ...args], options, (error, stdout, stderr) => {
      if (error && typeof error.code !== 'number') reject(error);
      else resolve({ status: Number(error?.code ?? 0), stdout, stderr });
    });
    child.stdin?.on('error', () => {}).end(input);
  });
}
