import type { Hub, Shelf } from '../../hub.ts';

const DAY_MS = 24 * 3_600_000;
const KEEP_MS = 90 * DAY_MS;

export interface Attempt {
  /** Of the pod that was deleted. */
  uid: string;
  incident: string;
  time: number;
}

/** Deletions, by the account that each counts against: an owner, or a node's device plugin. */
export class Ledger {
  private readonly shelf: Shelf<Attempt[]>;

  constructor(
    private readonly hub: Hub,
    name: string,
  ) {
    this.shelf = hub.shelf(name);
  }

  /** Those of the last day, and those of this incident however long it has lasted. */
  attempts(account: string, incident: string): Attempt[] {
    const all = this.shelf.get(account) ?? [];
    return all.filter((attempt) => attempt.incident === incident || this.age(attempt) < DAY_MS);
  }

  inLastMinute(): number {
    const all = [...this.shelf.entries()].flatMap(([, attempts]) => attempts);
    return all.filter((attempt) => this.age(attempt) < 60_000).length;
  }

  /** Resolves once the store has it, so that no later aggregator can make the same attempt. */
  async charge(account: string, incident: string, uid: string): Promise<void> {
    for (const [other, attempts] of [...this.shelf.entries()]) {
      if (attempts.every((attempt) => this.age(attempt) > KEEP_MS)) this.shelf.delete(other);
    }
    this.shelf.set(account, [...this.attempts(account, incident), { uid, incident, time: this.hub.now() }]);
    await this.hub.committed();
  }

  /** Only for an attempt that certainly deleted nothing. */
  refund(account: string, uid: string): void {
    const others = this.shelf.get(account)?.filter((attempt) => attempt.uid !== uid);
    this.shelf.set(account, others ?? []);
  }

  private age({ time }: Attempt): number {
    return this.hub.now() - time;
  }
}
