import * as v from 'valibot';
import { MAX_NAME_LENGTH } from '../../core/model/limits.ts';

const A_TIME = 'must be an RFC 3339 time such as 2026-01-31T03:00:00Z';

export const Word = v.pipe(
  v.string('must be given once, as text'),
  v.nonEmpty('must not be empty'),
  v.maxLength(MAX_NAME_LENGTH, `must be at most ${MAX_NAME_LENGTH} characters`),
);

/** RFC 3339 in, milliseconds out. */
export const Moment = v.pipe(
  v.string(A_TIME),
  v.isoTimestamp(A_TIME),
  v.transform((text) => Date.parse(text)),
  v.check((time) => !Number.isNaN(time), A_TIME),
);
