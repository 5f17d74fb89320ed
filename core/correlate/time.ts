import type { Episode, Moment, PodTrack, State } from './state.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

/** A fault that returns within this time reopens its incident. */
export const REOPEN_WINDOW_MS = 10 * MINUTE;

export function moment(state: State, time: number | null): Moment {
  return { time, order: ++state.serial };
}

/** A source's time by the observer's clock, and never in its future. Text keeps its own times. */
export function observedTime({ mode, now }: State, time: number | null, offset: number): number | null {
  return mode === 'past' ? time : Math.max(0, Math.min(now, time === null ? now : time + offset));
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

/** An episode has one deadline, which this replaces; `Infinity` leaves it none. */
export function lookAgain(state: State, subject: PodTrack | Episode, at: number): void {
  if (state.mode !== 'live') return;
  const second = Math.ceil(at / SECOND);
  if ('dueAt' in subject) {
    if (subject.dueAt !== null) state.deadlines.get(subject.dueAt)?.delete(subject);
    subject.dueAt = at === Infinity ? null : second;
  }
  if (at === Infinity) return;
  state.deadlines.set(second, (state.deadlines.get(second) ?? new Set()).add(subject));
}

export function takeDue(state: State): Array<PodTrack | Episode> {
  const due = [...state.deadlines].filter(([second]) => second * SECOND <= state.now);
  for (const [second] of due) state.deadlines.delete(second);
  return due.flatMap(([, subjects]) => [...subjects]);
}
