import { plural } from '../../text.ts';
import { isActive } from '../incidents.ts';
import { AGENT_SILENT, dataOf } from '../nodes.ts';
import type { LiveIncident, NodeTrack, State } from '../state.ts';
import { isSilence } from '../strands.ts';
import { realNodes } from './node.ts';

const NODES_NAMED = 3;

export function namedNodes({ shares }: LiveIncident): NodeTrack[] {
  return [...shares.keys()].filter(({ name }) => name !== '');
}

/** The nodes that are failing now, or all that it has touched once none is. */
export function failingNodes(incident: LiveIncident): NodeTrack[] {
  const nodes = namedNodes(incident);
  const active = nodes.filter((node) => isActive(incident.shares.get(node)));
  return active.length > 0 ? active : nodes;
}

function where(nodes: NodeTrack[]): string {
  if (nodes.length > NODES_NAMED) return ` on ${plural(nodes.length, 'node')}`;
  const names = nodes.map(({ name }) => name).sort();
  const last = names.pop();
  return last === undefined ? '' : ` on ${names.length > 0 ? `${names.join(', ')} and ` : ''}${last}`;
}

function presentHarm({ stuckPods: { starting, stopping }, span }: LiveIncident): string {
  const onlyRejected = span.operations.every((operation) => operation === 'admission');
  const start = `${plural(starting, 'pod')} ${onlyRejected ? 'failed at admission' : 'cannot start'}`;
  if (stopping === 0) return start;
  const stop = `${stopping === 1 ? 'is' : 'are'} stuck Terminating`;
  return starting === 0 ? `${plural(stopping, 'pod')} ${stop}` : `${start} and ${stopping} ${stop}`;
}

/** The reboots that may explain an incident. That of one node among many is for the timeline alone. */
export function tellingReboots(incident: LiveIncident): string[] {
  const reboots = incident.timeline.filter(({ kind }) => kind === 'reboot');
  const rebooted = new Set(reboots.map(({ node }) => node));
  return 2 * rebooted.size >= namedNodes(incident).length ? reboots.map(({ text }) => text) : [];
}

function excuse(incident: LiveIncident): string {
  if (incident.family !== 'pod-phase-regression expected') return '';
  return tellingReboots(incident).length > 0 ? ', as expected after a reboot' : ', as expected';
}

function harm(state: State, incident: LiveIncident, on: string): string {
  const pods = incident.pods.size + incident.retiredPods;
  if (incident.cause === 'pod-phase-regression') return `${plural(pods, 'pod')}${on}${excuse(incident)}`;
  if (incident.stuckPods.starting + incident.stuckPods.stopping > 0) return `${presentHarm(incident)}${on}`;
  if (pods > 0) return `${plural(pods, 'pod')} failed${on}, and ${pods === 1 ? 'is' : 'are'} no longer stuck`;
  if (incident.cause === AGENT_SILENT) return `nothing is known of what happens${on}`;
  if (incident.attempts > 0) return `${plural(incident.attempts, 'attempt')} failed${on}`;
  if (state.mode === 'past') return on === '' ? '' : `seen${on}`;
  return incident.resolvedAt === null ? `no pod has failed${on} yet` : `no pod failed${on}`;
}

export function blocksDrain({ shares, stuckPods }: LiveIncident): NodeTrack[] {
  return stuckPods.stopping === 0 ? [] : [...shares.keys()].filter((node) => node.api?.cordoned);
}

export function summarize(state: State, incident: LiveIncident, subject: string | null, drained: string[]): string {
  const isUnexplained = incident.cause === 'unknown' && incident.latest !== null && isSilence(incident.latest.lead);
  const title = isUnexplained ? 'No message says why' : state.catalogue.info(incident.cause).title;
  const effect = harm(state, incident, where(failingNodes(incident)));
  const drain = drained.length > 0 ? `, which blocks the drain of ${drained.slice(0, NODES_NAMED).join(', ')}` : '';
  return `${title}${subject ? ` (${subject})` : ''}${effect === '' ? '' : `: ${effect}`}${drain}.`;
}

const totals = new WeakMap<State, { clusterVersion: number; total: number }>();

function nodeTotal(state: State): number {
  const known = totals.get(state);
  if (known?.clusterVersion === state.clusterVersion) return known.total;
  const total = realNodes(state).length;
  totals.set(state, { clusterVersion: state.clusterVersion, total });
  return total;
}

function haveOwnConfig(state: State, nodes: NodeTrack[]): boolean {
  const fingerprints = new Set(nodes.map((node) => dataOf(node.facts.cni)?.active?.fingerprint));
  const [shared] = fingerprints;
  return (
    fingerprints.size === 1 &&
    shared !== undefined &&
    state.configCounts.size > 1 &&
    state.configCounts.get(shared) === nodes.length
  );
}

function compareNow(state: State, incident: LiveIncident, nodes: NodeTrack[], share: string): string {
  const allReady = nodes.every((node) => node.api?.ready === true);
  const ownConfig = incident.cause !== AGENT_SILENT && haveOwnConfig(state, nodes);
  if (nodes.length === 1) {
    const twin = (state.openByFamily.get(incident.family)?.size ?? 0) > 1;
    const config = ownConfig ? '; it has a CNI config that the others lack' : '';
    return `${twin ? 'on this node and one other' : 'only on this node'}${allReady ? ', which Kubernetes calls Ready' : ''}${config}`;
  }
  const config = ownConfig ? '; the failing nodes share a config that the others lack' : '';
  return `${share}${allReady ? ', all Ready' : ''}${config}`;
}

/** Text shows only the nodes that someone pasted, so only a cluster's own list is compared with. */
export function compare(state: State, incident: LiveIncident): string | null {
  const nodes = failingNodes(incident);
  const knowsCluster = state.listed.has('nodes') || state.mode === 'live';
  const total = knowsCluster && incident.scope !== 'pod' ? nodeTotal(state) : 0;
  if (nodes.length === 0 || total < 2) return null;
  const share = `on ${nodes.length} of ${Math.max(total, nodes.length)} nodes`;
  // Readiness and configs as they are now say nothing of an incident that is over.
  return incident.resolvedAt === null ? compareNow(state, incident, nodes, share) : share;
}
