import type { IncomingHttpHeaders } from 'node:http';
import { isIPv4 } from 'node:net';
import type { Refusal } from './refusal.ts';

export function isLoopback(host: string): boolean {
  const bare = host.toLowerCase().replace(/^\[(.*)\]$/, '$1');
  const v4 = bare.replace(/^::ffff:/, '');
  return bare === 'localhost' || bare === '::1' || (isIPv4(v4) && v4.startsWith('127.'));
}

/** Without tokens, only these headers keep out a web page that the user happens to have open (DNS rebinding, CSRF). */
export function refuseForeign({ host = '', origin }: IncomingHttpHeaders): Refusal | null {
  const because = 'since this aggregator has no authentication; start it with --token-file';
  if (!isLoopback(host.replace(/:\d+$/, ''))) {
    return { status: 403, error: `the Host header must name localhost, ${because}` };
  }
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
    return { status: 403, error: `requests from another Origin are refused, ${because}` };
  }
  return null;
}
