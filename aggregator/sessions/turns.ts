/** One that has frames waiting. */
export interface TurnTaker {
  /** Handles one frame, and says whether it wants another turn. */
  takeTurn(): boolean;
}

const SLICE_MS = 2;
const MAX_WAITING_BYTES = 32 * 2 ** 20;

/** Gives sessions one frame each in turn, and lets the API and the watch run between slices. */
export class Turns {
  /** Sessions keep this count. Past its limit nothing more is read until enough has been handled. */
  waitingBytes = 0;
  private readonly line = new Set<TurnTaker>();
  private scheduled = false;

  join(taker: TurnTaker): void {
    this.line.add(taker);
    this.schedule();
  }

  private schedule(): void {
    if (this.scheduled || this.line.size === 0) return;
    this.scheduled = true;
    setImmediate(() => this.run());
  }

  private run(): void {
    const end = performance.now() + SLICE_MS;
    // A Set's iterator also visits what is added meanwhile, so going to the back of the line is enough.
    for (const taker of this.line) {
      this.line.delete(taker);
      if (taker.takeTurn()) this.line.add(taker);
      if (performance.now() > end && this.waitingBytes < MAX_WAITING_BYTES) break;
    }
    this.scheduled = false;
    this.schedule();
  }
}
