import { expect, test } from 'vitest';
import { findFailurePhrases, Scanner } from '../../../agent/log/scanner.ts';
import { failedAttempt } from '../../support/kubelet-log.ts';

const lines = (attempt: number, pod: number) =>
  failedAttempt(attempt, pod).map(([level, place, text]) => `${level}0303 03:00:00.000000    812 ${place}] ${text}\n`);

function scan(...chunks: string[][]) {
  const failures = [];
  const format = { hints: findFailurePhrases, open: (text) => ({ text, time: null }) };
  const scanner = new Scanner(format, (found) => failures.push(...found));
  for (const chunk of chunks) scanner.feed(Buffer.from(chunk.join('')), () => null);
  return failures;
}

test("kubelet's four lines about an attempt leave as one failure, with the pod's name and uid", () => {
  const pod = { namespace: 'shop', name: expect.stringContaining('checkout-'), uid: expect.any(String) };
  expect(scan(lines(1, 1))).toMatchObject([{ pod, message: expect.stringContaining('no IP addresses') }]);
});

test('two attempts of one pod stay two, however close', () => {
  expect(scan([...lines(1, 1), ...lines(2, 1)])).toHaveLength(2);
});

test('when two pods fail in the same moment, neither gets the sandbox of the other', () => {
  const [one, other] = [lines(1, 1), lines(2, 2)];
  const pairs = (failures) =>
    new Set(failures.filter(({ pod }) => pod).map(({ pod, message }) => `${pod.name} ${/\w{64}/.exec(message)}`));
  const mixed = other.flatMap((line, at) => [one[at], line]);
  expect(pairs(scan(mixed))).toEqual(pairs(scan(one, other)));
});

test('the first line of an attempt is not held back for the rest', () => {
  const [first, ...rest] = lines(1, 1);
  expect(scan([first], rest).map(({ pod }) => pod?.namespace)).toEqual([undefined, 'shop']);
});
