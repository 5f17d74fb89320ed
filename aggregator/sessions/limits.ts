export const LIMITS = {
  /** Connections that are not agents' sessions, in all and from one address other than loopback. */
  connections: 4096,
  connectionsPerAddress: 256,
  /** From connecting to a whole request, and from the upgrade to `hello`. */
  greetingMs: 10_000,
  /** An agent sends fewer by design, so more is refused. */
  framesPerSecond: 100,
  frameBurst: 2000,
  /** More is read later, never refused. */
  bytesPerSecond: 4 * 2 ** 20,
  /** For all sessions together; more are sent later. */
  receiptsPerSecond: 500,
  /** Replies that a peer has not read. */
  unreadBytes: 256 * 2 ** 10,
  nodes: 20_000,
};
export type Limits = typeof LIMITS;
