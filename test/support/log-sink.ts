import { expect } from 'vitest';
import type { LogSink, Position } from '../../agent/log/position.ts';
import type { NodeFacts } from '../../core/model/facts.ts';
import type { Failure } from '../../core/model/failure.ts';
import { eventually } from './wait.ts';

/** Keeps what a log follower gives, across the follower's restarts. */
export class RecordingSink implements LogSink {
  failures: Failure[] = [];
  position: Position | null = null;
  fact: NodeFacts['log'];

  take(failures: Failure[], position: Position) {
    this.failures.push(...failures);
    this.position = position;
  }

  state(fact: NodeFacts['log']) {
    this.fact = fact;
  }

  /** Waits until exactly these pods have failed, in this order. */
  sees = (pods: string[]) =>
    eventually(() => expect(this.failures.map(({ pod }) => pod?.name)).toEqual(pods), { everyMs: 10 });

  isOk = () => eventually(() => expect(this.fact).toMatchObject({ status: 'ok' }), { everyMs: 10 });

  fails = (reason: RegExp) =>
    eventually(() => expect(this.fact).toEqual({ status: 'failed', reason: expect.stringMatching(reason) }));
}
