import { request } from 'node:http';
import { join } from 'node:path';
import { RUN } from './layout.ts';

/** `kubectl proxy` listens here. A request through it costs far less than a run of kubectl. */
export const API_SOCKET = join(RUN, 'api.sock');

function call(method: string, path: string, body?: unknown, type = 'application/json') {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  return new Promise<any>((resolve, reject) => {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = { 'content-type': type, 'content-length': Buffer.byteLength(payload) };
    const options = {
      socketPath: API_SOCKET,
      method,
      path,
      headers,
      agent: false,
      signal: AbortSignal.timeout(30_000),
    };
    request(options, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => (text += chunk));
      response.on('error', reject).on('end', () => {
        const status = response.statusCode ?? 0;
        if (status >= 300) reject(Object.assign(new Error(`${method} ${path}: ${status} ${text}`), { status }));
        else resolve(response.headers['content-type'] === 'application/json' ? JSON.parse(text) : text);
      });
    })
      .on('error', reject)
      .end(payload);
  });
}

const nullIfAbsent = (error: { status?: number }) => (error.status === 404 ? null : Promise.reject(error));

/** The Kubernetes API, as the cluster's administrator. */
export const api = {
  get: (path: string) => call('GET', path),
  find: (path: string) => call('GET', path).catch(nullIfAbsent),
  list: async (path: string) => (await call('GET', path)).items,
  create: (path: string, object: unknown) => call('POST', path, object),
  patch: (path: string, patch: unknown) => call('PATCH', path, patch, 'application/merge-patch+json'),
  delete: (path: string) => call('DELETE', path).catch(nullIfAbsent),
};

export const condition = (object: { status?: { conditions?: Record<string, string>[] } }, type: string) =>
  object.status?.conditions?.find((entry) => entry.type === type);
