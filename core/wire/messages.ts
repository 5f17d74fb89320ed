import * as v from 'valibot';
import { NodeFactsSchema } from '../model/facts.ts';
import { FailureSchema } from '../model/failure.ts';
import { Count, Name, Text, Time } from '../model/fields.ts';
import { FindingSchema } from '../model/finding.ts';

export const PROTOCOL_VERSION = 1;
export const AGENT_PATH = '/agent';

/** One JSON text frame each. Unknown fields are ignored, so adding one needs no new version. */
export const AgentMessageSchema = v.variant('type', [
  v.object({ type: v.literal('hello'), protocol: Count, node: Name, version: Name, stream: Name, time: Time }),
  /** The first after `hello` holds every source; later ones hold what changed. */
  v.object({ type: v.literal('report'), facts: NodeFactsSchema, findings: v.optional(v.array(FindingSchema)) }),
  /** Numbered from `first` within the stream. `dropped` is the stream's running total. */
  v.object({ type: v.literal('failures'), first: Count, failures: v.array(FailureSchema), dropped: Count }),
  v.object({ type: v.literal('heartbeat'), time: Time }),
]);
export type AgentMessage = v.InferOutput<typeof AgentMessageSchema>;

export const AggregatorMessageSchema = v.variant('type', [
  v.object({
    type: v.literal('welcome'),
    protocol: Count,
    heartbeatMs: Count,
    committed: Count,
    directUrl: v.nullable(Name),
  }),
  /** Everything up to this number is in the store. */
  v.object({ type: v.literal('ack'), committed: Count }),
  v.object({ type: v.literal('refused'), reason: Text }),
]);
export type AggregatorMessage = v.InferOutput<typeof AggregatorMessageSchema>;
