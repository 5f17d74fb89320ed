import { setMaxListeners } from 'node:events';
import { Agent, type ClientRequest, request as httpRequest } from 'node:http';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { LastingError, type Route, untilAborted } from './route.ts';

export interface Trust {
  /** Without it, the system's CAs. */
  ca?: string;
  name: string;
}

export interface SocketTarget {
  /** Gives up when the signal is aborted. */
  dial: (signal: AbortSignal) => Promise<Duplex>;
  /** Null is plain HTTP. */
  trust: Trust | null;
  host: string;
  prefix?: string;
}

function secure(socket: Duplex, { ca, name }: Trust): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    const identity = { host: name, servername: isIP(name) ? undefined : name };
    const secured = connectTls({ socket, ca, rejectUnauthorized: true, ...identity }, () => resolve(secured));
    secured.on('error', (error: Error) => {
      socket.destroy();
      if (!secured.authorizationError) reject(error);
      else reject(new LastingError(`its certificate does not verify (${error.message.replace(/:\s*$/, '')})`));
    });
  });
}

/** Keeps connections for reuse, since each port-forward costs several round trips. */
class DialingAgent extends Agent {
  readonly #target: SocketTarget;
  readonly #closing = new AbortController();
  readonly #open = new Set<Duplex>();

  constructor(target: SocketTarget) {
    super({ keepAlive: true });
    this.#target = target;
    setMaxListeners(0, this.#closing.signal);
  }

  async #connect(): Promise<Duplex> {
    const { dial, trust } = this.#target;
    const socket = await dial(this.#closing.signal);
    this.#open.add(socket.once('close', () => this.#open.delete(socket)));
    if (this.#closing.signal.aborted) socket.destroy();
    return trust ? secure(socket, trust) : socket;
  }

  override createConnection(_options: unknown, done: (error: Error | null, socket: Duplex) => void): undefined {
    this.#connect().then(
      (socket) => done(null, socket),
      (error: Error) => done(error, undefined as never),
    );
  }

  // The inherited two call methods that only a TCP socket has.
  override keepSocketAlive(): boolean {
    return true;
  }

  override reuseSocket(socket: Duplex, request: ClientRequest): void {
    // It also takes off the listener that the socket had while idle, so it cannot be left out.
    super.reuseSocket(Object.assign(socket, { ref: () => socket }), request);
  }

  override destroy(): void {
    this.#closing.abort();
    for (const socket of this.#open) socket.destroy();
    super.destroy();
  }
}

/** HTTP, or verified HTTPS, over any stream of bytes. */
export function socketRoute(target: SocketTarget): Route {
  const agent = new DialingAgent(target);
  return {
    send({ method, path, body, headers, signal }) {
      const type = body === undefined ? {} : { 'content-type': 'application/json' };
      const options = { agent, method, signal, path: (target.prefix ?? '') + path };
      // A request notices its signal only once it has a socket.
      return untilAborted(
        new Promise((resolve, reject) => {
          httpRequest({ ...options, headers: { ...headers, ...type, host: target.host } }, resolve)
            .on('error', reject)
            .end(body === undefined ? undefined : JSON.stringify(body));
        }),
        signal,
      );
    },
    close: () => agent.destroy(),
  };
}
