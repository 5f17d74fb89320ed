import type { WebSocket } from 'ws';
import { type AgentMessage, PROTOCOL_VERSION } from '../../core/wire/messages.ts';
import type { AgentIdentity, Refusal } from '../auth/index.ts';
import type { Hub } from '../hub.ts';
import type { Limits } from './limits.ts';
import { Link, type LinkListener } from './link.ts';
import type { Debtor, Receipts } from './receipts.ts';
import type { Stream, Streams } from './streams.ts';
import type { Turns } from './turns.ts';

type Message<T> = Extract<AgentMessage, { type: T }>;

/** Differences below this are the network's and the event loop's, not the clock's. */
const CLOCK_NOISE_MS = 2000;
const TOKEN_INTERVAL_MS = 5000;

/** What all sessions have in common. */
export interface Shared {
  hub: Pick<Hub, 'apply'>;
  streams: Streams;
  turns: Turns;
  receipts: Receipts;
  limits: Limits;
  heartbeatMs: number;
  now: () => number;
  awake: () => number;
  directUrl(): string | null;
  checkToken(token: string): Promise<AgentIdentity | Refusal>;
  /** Makes this the node's session, or says why not. */
  admit(session: Session, node: string): string | null;
  ended(session: Session, refusal: string | null): void;
}

/** One agent's conversation, from `hello` on. Nothing in it can name another node. */
export class Session implements LinkListener, Debtor {
  readonly link: Link;
  node: string | null = null;
  /** By `awake`. */
  heardAt: number;
  warnings: string[] = [];
  private stream: Stream | null = null;
  private readonly owed = { received: false, ack: false };
  private clockOffset = 0;
  private tokenAt = -Infinity;

  constructor(
    socket: WebSocket,
    readonly identity: AgentIdentity,
    private readonly shared: Shared,
  ) {
    this.heardAt = shared.awake();
    this.link = new Link(socket, shared, this);
  }

  onMessage(message: AgentMessage, at: number): void {
    this.heardAt = this.shared.awake();
    const { node, stream } = this;
    if (node === null || stream === null) {
      return message.type === 'hello' ? this.greet(message, at) : this.link.refuse('the first message must be hello');
    }
    switch (message.type) {
      case 'hello':
        return this.link.refuse('hello may be sent only once');
      case 'report':
        this.warnings = message.warnings ?? this.warnings;
        return this.report(node, message);
      case 'failures':
        return this.takeFailures(node, stream, message, at);
      case 'heartbeat':
        if (this.setClock(at - message.time)) this.report(node, { facts: {} });
        return this.link.pong();
      case 'token':
        return void this.renew(message.token);
    }
  }

  onEnd(refusal: string | null): void {
    if (this.stream) this.stream.onCommitted = null;
    this.shared.ended(this, refusal);
  }

  sendReceipt(): void {
    const { stream, owed, link } = this;
    if (stream && owed.received) link.send({ type: 'received', received: stream.received });
    if (stream && owed.ack) link.send({ type: 'ack', committed: stream.committed });
    owed.received = owed.ack = false;
  }

  private owe(what: 'received' | 'ack'): void {
    this.owed[what] = true;
    this.shared.receipts.owe(this);
  }

  private greet(hello: Message<'hello'>, at: number): void {
    const { node: bound } = this.identity;
    const objection =
      bound !== null && bound !== hello.node
        ? `the token is bound to the node ${bound}, so it cannot report as ${hello.node}`
        : this.shared.admit(this, hello.node);
    if (objection !== null) return this.link.refuse(objection);
    this.node = hello.node;
    this.setClock(at - hello.time);
    const stream = (this.stream = this.shared.streams.open(hello.node, hello.stream, hello.acknowledged));
    stream.onCommitted = () => this.owe('ack');
    this.link.send({
      type: 'welcome',
      protocol: PROTOCOL_VERSION,
      heartbeatMs: this.shared.heartbeatMs,
      received: stream.received,
      committed: stream.committed,
      directUrl: this.shared.directUrl(),
    });
  }

  /** Keeps the offset steady against noise, so that it reorders nothing. */
  private steadied(offset: number): number {
    if (Math.abs(offset) < CLOCK_NOISE_MS) return 0;
    return Math.abs(offset - this.clockOffset) < CLOCK_NOISE_MS ? this.clockOffset : Math.round(offset);
  }

  private setClock(offset: number): boolean {
    const before = this.clockOffset;
    this.clockOffset = this.steadied(offset);
    return this.clockOffset !== before;
  }

  private report(node: string, { facts, findings }: Pick<Message<'report'>, 'facts' | 'findings'>): void {
    this.shared.hub.apply({ kind: 'report', node, facts, findings, clockOffset: this.clockOffset });
  }

  private takeFailures(node: string, stream: Stream, { first, time, failures }: Message<'failures'>, at: number): void {
    const offset = this.steadied(at - time);
    const repeated = this.shared.streams.advance(node, stream, first, first + failures.length - 1);
    for (const failure of failures.slice(repeated)) {
      // Not `series`: it would replace an event's count, which is not this node's to change.
      const { pod, sandboxId, operation, message } = failure;
      const source = failure.source === 'runtime-log' ? failure.source : 'kubelet-log';
      const moved = failure.time === null ? at : Math.max(0, Math.min(at, failure.time + offset));
      this.shared.hub.apply({
        kind: 'failure',
        failure: { source, time: moved, node, pod, sandboxId, operation, message },
      });
    }
    this.owe('received');
    void this.shared.streams.confirm(stream);
  }

  private async renew(token: string): Promise<void> {
    if (this.heardAt - this.tokenAt < TOKEN_INTERVAL_MS) return;
    this.tokenAt = this.heardAt;
    const outcome = await this.shared.checkToken(token);
    // Two copies of a rotated token file need not change together, so only a bound token's refusal ends the session.
    if ('error' in outcome && outcome.status !== 503 && this.identity.node !== null) this.link.refuse(outcome.error);
  }
}
