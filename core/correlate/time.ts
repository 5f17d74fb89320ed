import type { Episode, Moment, PodTrack, State } from './state.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

/** A fault that returns within this time reopens its incident. */
export const REOPEN_WINDOW_MS = 10 * MINUTE;

export function moment(state: State, time: number | null): Moment {
  return { time, order: ++state.serial };
}

export function isAfter(one: Moment, other: Moment, slack = 0): boolean {
  if (one.time === null || other.time === null) return one.order > other.order;
  return one.time + slack === other.time ? one.order > other.order : one.time + slack > other.time;
}

export function earliest(one: number | null, other: number | null): number | null {
  return one === null || other === null ? (one ?? other) : Math.min(one, other);
}

export function latest(one: number | null, other: number | null): number | null {
  return one === null || other === null ? (one ?? other) : Math.max(one, other);
}

export function timestamp(time: number): string {
  return new Date(time).toISOString();
}

export function optionalTimestamp(time: number | null): string | null {
  return time === null ? null : timestamp(time);
}

export function lookAgain(state: State, subject: PodTrack | Episode, at: number): void {
  if (state.mode !== 'live' || at === Infinity) return;
  const second = Math.ceil(at / SECOND);
  state.deadlines.set(second, (state.deadlines.get(second) ?? new Set()).add(subject));
}

export function takeDue(state: State): Array<PodTrack | Episode> {
  const due = [...state.deadlines].filter(([second]) => second * SECOND <= state.now);
  for (const [second] of due) state.deadlines.delete(second);
  return due.flatMap(([, subjects]) => [...subjects]);
}
