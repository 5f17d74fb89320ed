import type { Hub, Shelf } from '../../hub.ts';

export const LEDGER_WINDOW_MS = 24 * 3_600_000;

export interface Attempt {
  /** Of the pod that was deleted. */
  uid: string;
  time: number;
}

/** The deletions of the last day, by the account that each counts against: an owner, or a node's device plugin. */
export class Ledger {
  private readonly shelf: Shelf<Attempt[]>;

  constructor(
    private readonly hub: Hub,
    name: string,
  ) {
    this.shelf = hub.shelf(name);
  }

  attempts(account: string): Attempt[] {
    return (this.shelf.get(account) ?? []).filter(({ time }) => this.hub.now() - time < LEDGER_WINDOW_MS);
  }

  inLastMinute(): number {
    const all = [...this.shelf.entries()].flatMap(([, attempts]) => attempts);
    return all.filter(({ time }) => this.hub.now() - time < 60_000).length;
  }

  /** Resolves once the store has it, so that no later aggregator can make the same attempt. */
  async charge(account: string, uid: string): Promise<void> {
    for (const [other] of [...this.shelf.entries()]) if (this.attempts(other).length === 0) this.shelf.delete(other);
    this.shelf.set(account, [...this.attempts(account), { uid, time: this.hub.now() }]);
    await this.hub.committed();
  }

  /** Only for an attempt that certainly deleted nothing. */
  refund(account: string, uid: string): void {
    this.shelf.set(
      account,
      this.attempts(account).filter((attempt) => attempt.uid !== uid),
    );
  }
}
