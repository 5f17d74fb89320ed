import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Marking, observeCollections } from '../../aggregator/garbage-collector.ts';
import { eventually } from '../support/wait.ts';

const [SMALL, LARGE] = [50 * 2 ** 20, 300 * 2 ** 20];

describe('work stands aside', () => {
  let marking: Marking;
  beforeEach(() => {
    vi.useFakeTimers({ toFake: ['performance', 'setTimeout', 'clearTimeout'] });
    marking = new Marking();
  });
  afterEach(() => vi.useRealTimers());

  test('until the marking of a large heap ends', async () => {
    expect(marking.standAside()).toBeNull();
    marking.began(LARGE);
    const resumed = vi.fn();
    void marking.standAside().then(resumed);
    await vi.advanceTimersByTimeAsync(100);
    expect(resumed).not.toHaveBeenCalled();
    marking.ended();
    await vi.advanceTimersByTimeAsync(0);
    expect([resumed.mock.calls.length, marking.standAside(), vi.getTimerCount()]).toEqual([1, null, 0]);
  });

  test('in short waits, and not for ever if the end is never told', async () => {
    marking.began(LARGE);
    let waits = 0;
    for (let pause; (pause = marking.standAside()); waits++) await Promise.all([pause, vi.runAllTimersAsync()]);
    expect(waits).toBe(8);
  });

  test('not for a small heap, nor for collections that follow each other closely', () => {
    marking.began(SMALL);
    expect(marking.standAside()).toBeNull();
    marking.ended();
    vi.advanceTimersByTime(1000);
    marking.began(LARGE);
    expect(marking.standAside()).toBeNull();
    marking.ended();
    vi.advanceTimersByTime(3000);
    marking.began(LARGE);
    expect(marking.standAside()).not.toBeNull();
  });
});

test('V8 tells when its marking begins and ends', async () => {
  let told = '';
  onTestFinished(observeCollections({ began: (bytes) => (told += bytes > 0 ? '<' : '?'), ended: () => (told += '>') }));
  const kept = [];
  await eventually(
    () => {
      // Objects that outlive the young heap fill the old one.
      if (kept.unshift(Array.from({ length: 50_000 }, (_, at) => ({ at }))) > 30) kept.pop();
      expect(told).toContain('<>');
    },
    { everyMs: 1, timeoutMs: 25_000 },
  );
});
