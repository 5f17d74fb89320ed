import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { optimizeWhileBusy } from '../../agent/optimizer.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function setUp() {
  const flags: string[] = [];
  const reading = optimizeWhileBusy((flag) => flags.push(flag));
  const read = (bytesPerSecond: number, seconds: number) => {
    for (let second = 0; second < seconds; second++) {
      reading(bytesPerSecond);
      vi.advanceTimersByTime(1000);
    }
  };
  return { flags, read };
}

it('leaves the compiler off for a talkative kubelet, however long', () => {
  const { flags, read } = setUp();
  read(100_000, 3600);
  expect(flags).toEqual([]);
});

it('has it on for as long as each flood lasts', () => {
  const { flags, read } = setUp();
  read(4_000_000, 60);
  expect(flags).toEqual(['--opt --sparkplug']);
  read(1000, 20);
  read(20_000_000, 1);
  expect(flags).toEqual(['--opt --sparkplug', '--no-opt --no-sparkplug', '--opt --sparkplug']);
});
