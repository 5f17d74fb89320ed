import { afterEach, expect, test, vi } from 'vitest';
import { Receipts } from '../../../aggregator/sessions/receipts.ts';

afterEach(() => vi.useRealTimers());

test("a second's receipts go at once, the rest at the rate, and each session gets one however often it is owed", () => {
  vi.useFakeTimers();
  const receipts = new Receipts(100);
  const sent: number[] = [];
  const debtors = Array.from({ length: 400 }, (_, index) => ({ sendReceipt: () => void sent.push(index) }));
  for (const debtor of [...debtors, ...debtors]) receipts.owe(debtor);

  vi.advanceTimersByTime(20);
  expect(sent.length).toBe(110);
  vi.advanceTimersByTime(1000);
  expect(sent.length).toBe(210);
  vi.runAllTimers();
  expect(sent).toEqual([...debtors.keys()]);
});
