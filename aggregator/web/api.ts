const TOKEN_KEY = 'cniwatch-token';
const REQUEST_TIMEOUT_MS = 10_000;
/** The aggregator writes at least every 10 s, so a longer silence is a dead connection. */
const STREAM_SILENCE_MS = 25_000;

/** The aggregator answered, and said no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function saveToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

async function request(path: string, signal: AbortSignal): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(`api/v1/${path}`, { signal, headers: token ? { 'x-cniwatch-token': token } : {} });
  if (response.ok) return response;
  const body = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Refusal(response.status, body.error ?? `HTTP ${response.status}`);
}

export async function get<T>(path: string): Promise<T> {
  const response = await request(path, AbortSignal.timeout(REQUEST_TIMEOUT_MS));
  return (await response.json()) as T;
}

/** Calls `onChange` for each change that the aggregator announces, until the stream ends or breaks. */
export async function followChanges(onChange: () => void): Promise<void> {
  const abort = new AbortController();
  const giveUpLater = (): number => window.setTimeout(() => abort.abort(), STREAM_SILENCE_MS);
  let watchdog = giveUpLater();
  try {
    const reader = (await request('changes', abort.signal)).body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      clearTimeout(watchdog);
      watchdog = giveUpLater();
      if (!chunk.value.startsWith(': alive')) onChange();
    }
  } finally {
    clearTimeout(watchdog);
  }
}
