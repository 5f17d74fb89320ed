import { afterEach, expect, test, vi } from 'vitest';
import { cached } from '../../../aggregator/api/cache.ts';
import { JsonText } from '../../../aggregator/api/route.ts';

afterEach(() => vi.useRealTimers());

test('a large answer is reused for half a second, and then followers are told to ask again', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const hub = { revision: 0, news: 0, reminders: 0 };
  const answer = vi.fn(() => new JsonText(JSON.stringify('x'.repeat(70_000))));
  const ask = cached(hub, answer);
  ask();
  Object.assign(hub, { revision: 1, news: 1 });
  ask();
  expect([answer.mock.calls.length, hub.reminders]).toEqual([1, 1]);
  vi.advanceTimersByTime(500);
  ask();
  vi.advanceTimersByTime(60_000);
  ask();
  expect([answer.mock.calls.length, hub.reminders]).toEqual([2, 1]);
});
