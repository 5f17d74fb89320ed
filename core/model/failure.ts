import * as v from 'valibot';
import { OperationSchema } from './cause.ts';
import { Count, Name, Text, Time } from './fields.ts';

/** As much of a pod's identity as the source gave. */
export const PodRefSchema = v.object({ namespace: v.nullable(Name), name: v.nullable(Name), uid: v.nullable(Name) });
export type PodRef = v.InferOutput<typeof PodRefSchema>;

/** One line or event that tells of a failed attempt. Several may tell of the same attempt; correlation counts it once. */
export const FailureSchema = v.object({
  source: v.picklist(['kubelet-log', 'runtime-log', 'event', 'pod-status', 'node-status', 'text']),
  /** The source's own time of the latest occurrence, or null if it gave none. */
  time: v.nullable(Time),
  node: v.nullable(Name),
  pod: v.nullable(PodRefSchema),
  sandboxId: v.nullable(Name),
  /** Null leaves it to the message. */
  operation: v.nullable(OperationSchema),
  /** The error with all its wrapping, but no log header or table columns; redacted. */
  message: Text,
  /** Events only. `count` is the running total of the event that `key` names, so a repeat replaces it. */
  series: v.optional(v.object({ key: Name, count: Count, firstTime: v.nullable(Time) })),
});
export type Failure = v.InferOutput<typeof FailureSchema>;
