import type { Pace } from '../../kube/pace.ts';

/** One that has frames waiting. */
export interface TurnTaker {
  /** Handles one frame, and says whether it wants another turn. */
  takeTurn(): boolean;
}

/** Longer than a watch's: what that has not read waits in the kernel, but a frame waits in memory. */
const SLICE_MS = 4;
const MAX_WAITING_BYTES = 32 * 2 ** 20;

/** Gives sessions one frame each in turn, and lets the API and the watch run between slices. */
export class Turns {
  /** Sessions keep this count. Past its limit nothing more is read until enough has been handled. */
  waitingBytes = 0;
  private readonly line = new Set<TurnTaker>();
  private running = false;

  constructor(private readonly pace: Pace) {}

  join(taker: TurnTaker): void {
    this.line.add(taker);
    if (this.running) return;
    this.running = true;
    // Later, so that no frame is handled inside the code that receives it.
    setImmediate(() => void this.run());
  }

  private async run(): Promise<void> {
    try {
      // A Set's iterator also visits what is added meanwhile, so going to the back of the line is enough.
      for (const taker of this.line) {
        const nextSlice = this.waitingBytes < MAX_WAITING_BYTES ? this.pace(SLICE_MS) : null;
        if (nextSlice) await nextSlice;
        this.line.delete(taker);
        if (taker.takeTurn()) this.line.add(taker);
      }
    } finally {
      this.running = false;
    }
  }
}
