/** A token bucket that may go into debt. */
export class Bucket {
  private level: number;
  private filledAt = performance.now();

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.level = burst;
  }

  /** Gives the milliseconds until the debt is paid, or 0. */
  take(amount: number): number {
    const now = performance.now();
    this.level = Math.min(this.burst, this.level + ((now - this.filledAt) * this.perSecond) / 1000) - amount;
    this.filledAt = now;
    return Math.max(0, (-1000 * this.level) / this.perSecond);
  }
}
