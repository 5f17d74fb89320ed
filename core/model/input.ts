import type { Attachment, NodeState, PodState } from './cluster.ts';
import type { NodeFacts } from './facts.ts';
import type { Failure, PodRef } from './failure.ts';
import type { Finding } from './finding.ts';

/** Something seen that is no failure, but explains or ends one. */
export interface Note {
  /**
   * `context`: another component's warning about the pod, such as ErrorAddingLogicalPort.
   * `pod-placed`: ties a pod to its node, uid or sandbox id. `pod-started`: it got a sandbox.
   * `kubelet-started` and `node-ready` bracket a start-up. `node-rebooted`: as it says.
   */
  kind: 'context' | 'pod-placed' | 'pod-started' | 'kubelet-started' | 'node-ready' | 'node-rebooted';
  source: Failure['source'];
  time: number | null;
  node: string | null;
  pod: PodRef | null;
  sandboxId?: string;
  text: string;
}

/** `waiting`: not heard from yet, and too early to worry. `not-covered`: no agent is meant to run there. */
export type AgentState = 'connected' | 'waiting' | 'silent' | 'never-connected' | 'not-covered';

export type Input =
  /** An agent's failures arrive with `time` already moved to the receiver's clock. */
  | { kind: 'failure'; failure: Failure }
  | { kind: 'note'; note: Note }
  /** Text that states a move from Running to Pending. Correlation finds the moves between `pod` inputs itself. */
  | { kind: 'phase-regression'; pod: PodRef; node: string | null; time: number | null; text: string }
  | { kind: 'pod'; pod: PodState }
  | { kind: 'pod-deleted'; pod: PodRef }
  | { kind: 'node'; node: NodeState }
  | { kind: 'node-deleted'; name: string }
  | { kind: 'attachment'; attachment: Attachment }
  | { kind: 'attachment-deleted'; namespace: string; name: string }
  /** A full list has been applied, so what it lacks does not exist. */
  | { kind: 'listed'; resource: 'pods' | 'nodes' | 'events' | 'attachments' }
  /** `facts` replaces the sources that it holds; `findings` replaces all. `clockOffset` is receiver minus node, in ms. */
  | { kind: 'report'; node: string; facts: NodeFacts; findings?: Finding[]; clockOffset: number }
  | { kind: 'agent'; node: string; state: AgentState; reason: string | null }
  /** A line for an incident's timeline, from notifications and actions. */
  | { kind: 'decision'; incident: string; about: 'notification' | 'action'; node: string | null; text: string }
  /** Lets time pass; send one about every second. */
  | { kind: 'tick' };
