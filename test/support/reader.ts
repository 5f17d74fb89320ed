import { Agent, get } from 'node:https';

export interface ReaderOptions {
  port: number;
  ca: string;
  servername: string;
  token: string;
}

/** Reads an aggregator on loopback over verified TLS, and keeps its connections. Any status but 200 throws. */
export function createReader({ port, ca, servername, token }: ReaderOptions) {
  const agent = new Agent({ keepAlive: true, ca, servername });
  const headers = { authorization: `Bearer ${token}` };
  const read = (path: string) =>
    new Promise<Buffer[]>((resolve, reject) => {
      get({ host: '127.0.0.1', port, path, agent, headers }, (response) => {
        if (response.statusCode !== 200) reject(new Error(`${path}: status ${response.statusCode}`));
        response.toArray().then(resolve, reject);
      }).on('error', reject);
    });
  const text = async (path: string) => Buffer.concat(await read(path)).toString();
  const api = async (path: string) => JSON.parse(await text(`/api/v1/${path}`));
  return { read, text, api, close: () => agent.destroy() };
}
export type Reader = ReturnType<typeof createReader>;
