import { unescape } from 'node:querystring';
import { VERSION } from '../../core/version.ts';
import { alertmanagerBody, type FormatContext, slackBody, webhookBody } from './formats.ts';
import type { Notice } from './notice.ts';

const SEND_TIMEOUT_MS = 10_000;
const ALERTS_PATH = '/api/v2/alerts';

export const TARGET_NAMES = ['alertmanager', 'webhook', 'slack'] as const;
export type TargetName = (typeof TARGET_NAMES)[number];

export type TargetOptions = Partial<Record<`${TargetName}Url` | 'externalUrl', string>>;

/** Neither the URL nor the reply's body, which may echo it, is ever part of `error`. */
export interface SendFailure {
  error: string;
  retry: boolean;
  retryAfterMs?: number;
}

export interface Target {
  name: TargetName;
  wants(notice: Notice): boolean;
  /** Only Alertmanager takes several at once. Null is success. */
  send(notices: Notice[], now: number, signal: AbortSignal): Promise<SendFailure | null>;
}

function parseUrl(text: string, flag: string): URL {
  const url = URL.parse(text.trim());
  if (!url || !['http:', 'https:'].includes(url.protocol)) throw new Error(`${flag} must be an http or https URL`);
  return url;
}

/** `fetch` refuses a URL with credentials in it. */
function takeCredentials(url: URL): Record<string, string> {
  if (!url.username && !url.password) return {};
  const credentials = unescape(`${url.username}:${url.password}`);
  url.username = url.password = '';
  return { authorization: `Basic ${Buffer.from(credentials).toString('base64')}` };
}

function networkError(error: unknown): string {
  const { name, cause } = error as { name?: string; cause?: { code?: string } };
  return name === 'AbortError' ? `no answer within ${SEND_TIMEOUT_MS / 1000} s` : (cause?.code ?? 'no connection');
}

async function post(url: URL, headers: object, body: unknown, stop: AbortSignal): Promise<SendFailure | null> {
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timer = setTimeout(abort, SEND_TIMEOUT_MS);
  stop.addEventListener('abort', abort);
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': `cniwatch/${VERSION}`, ...headers },
      body: JSON.stringify(body),
      redirect: 'manual',
      signal: request.signal,
    });
    await response.body?.cancel();
    const { ok, status } = response;
    if (ok) return null;
    const retryAfterMs = Number(response.headers.get('retry-after')) * 1000 || undefined;
    return { error: `HTTP ${status}`, retry: status >= 500 || status === 429 || status === 408, retryAfterMs };
  } catch (error) {
    return { error: networkError(error), retry: true };
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
  }
}

const FORMATS: Record<TargetName, (notice: Notice, context: FormatContext) => object> = {
  alertmanager: alertmanagerBody,
  webhook: webhookBody,
  slack: slackBody,
};

function createTarget(name: TargetName, address: string, page: string | null): Target {
  const url = parseUrl(address, `--${name}-url`);
  const headers = takeCredentials(url);
  const keepsAlerts = name === 'alertmanager';
  if (keepsAlerts && !url.pathname.endsWith(ALERTS_PATH)) url.pathname = url.pathname.replace(/\/$/, '') + ALERTS_PATH;
  return {
    name,
    wants: ({ event }) => keepsAlerts || (event !== 'relabelled' && event !== 'merged'),
    send(notices, now, signal) {
      const bodies = notices.map((notice) =>
        FORMATS[name](notice, { now, link: page && `${page}/#/incidents/${encodeURIComponent(notice.incident.id)}` }),
      );
      return post(url, headers, keepsAlerts ? bodies.flat() : bodies[0], signal);
    },
  };
}

/** Throws for a bad URL, naming the flag and never its value. */
export function createTargets(options: TargetOptions): Target[] {
  const page = options.externalUrl ? parseUrl(options.externalUrl, '--external-url').href.replace(/\/$/, '') : null;
  return TARGET_NAMES.flatMap((name) => {
    const address = options[`${name}Url`];
    return address ? [createTarget(name, address, page)] : [];
  });
}
