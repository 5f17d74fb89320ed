import type { NodeDetail, NodeSummary, Status } from '../../model/api.ts';
import type { Catalogue } from '../../model/diagnosis.ts';
import type { NodeFacts } from '../../model/facts.ts';
import type { Finding } from '../../model/finding.ts';
import type { AgentState } from '../../model/input.ts';
import { isActive } from '../incidents.ts';
import { dataOf, findingsOf, isRealNode, readinessFrom, readinessOf, unreadSources } from '../nodes.ts';
import { type NodeTrack, SEVERITY_RANK, type State } from '../state.ts';
import { optionalTimestamp, timestamp } from '../time.ts';
import { checksOf } from './checks.ts';

const WHY_UNHEARD: Record<AgentState, string> = {
  connected: 'the agent has not sent its first report',
  waiting: 'the agent has not connected yet',
  silent: 'the agent has stopped reporting',
  'never-connected': 'the agent runs but has never connected',
  'not-covered': 'no agent runs on this node',
};

const gravestFirst = (findings: Finding[]): Finding[] =>
  findings.toSorted((a, b) => SEVERITY_RANK[a.severity] - SEVERITY_RANK[b.severity]);

function softwareOf(facts: NodeFacts): Pick<NodeSummary, 'runtime' | 'network'> {
  const runtime = dataOf(facts.runtime);
  return {
    runtime: runtime && `${runtime.name} ${runtime.version}`,
    network: dataOf(facts.cni)?.active?.network ?? null,
  };
}

function withRemedies(node: string, findings: Finding[], catalogue: Catalogue): NodeDetail['findings'] {
  return gravestFirst(findings).map((finding) => {
    const { cause, plugin, network, details } = finding;
    return {
      ...finding,
      since: timestamp(finding.since),
      remedy: catalogue.remedy({ cause, plugin, network, details, node, pod: null }),
    };
  });
}

function summaryOf(node: NodeTrack): NodeSummary {
  const { name, agent, api, facts } = node;
  const isHeard = agent === 'connected' && Object.keys(facts).length > 0;
  const open = [...node.incidents].filter(
    (incident) => incident.resolvedAt === null && isActive(incident.shares.get(node)),
  );
  for (const incident of open) incident.published = true;
  const { runtime, network } = softwareOf(facts);
  return {
    name,
    readiness: readinessOf(node),
    findings: gravestFirst(findingsOf(node)).map(({ cause, severity, summary }) => ({ cause, severity, summary })),
    unknown: isHeard ? unreadSources(facts) : [{ source: 'agent', reason: node.agentReason ?? WHY_UNHEARD[agent] }],
    agent,
    kubernetes: api && (api.ready === null ? 'Unknown' : api.ready ? 'Ready' : 'NotReady'),
    runtime,
    network,
    incidents: open.map(({ id }) => id),
  };
}

export function realNodes(state: State): NodeTrack[] {
  return [...state.nodes.values()].filter((node) => isRealNode(state, node));
}

export function listNodes(state: State): NodeSummary[] {
  return realNodes(state)
    .map(summaryOf)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function countNodes(state: State): Status['nodes'] {
  const nodes = realNodes(state);
  const counts = { total: nodes.length, ready: 0, degraded: 0, broken: 0, unknown: 0 };
  for (const node of nodes) counts[node.readiness.at(-1)?.readiness ?? 'unknown']++;
  return counts;
}

function withChecks(node: Omit<NodeDetail, 'checks'>): NodeDetail {
  return { ...node, checks: checksOf(node) };
}

export function nodeDetail(state: State, name: string): NodeDetail | null {
  const node = state.nodes.get(name);
  if (!node || !isRealNode(state, node)) return null;
  return withChecks({
    ...summaryOf(node),
    findings: withRemedies(name, findingsOf(node), state.catalogue),
    facts: node.facts,
    recentFailures: node.recentFailures
      .toReversed()
      .map((failure) => ({ ...failure, time: optionalTimestamp(failure.time) })),
  });
}

/** One machine as it was inspected just now, with no cluster around it. */
export function describeNode(
  { name, facts, findings }: { name: string; facts: NodeFacts; findings: Finding[] },
  catalogue: Catalogue,
): NodeDetail {
  return withChecks({
    name,
    readiness: readinessFrom(facts, findings),
    findings: withRemedies(name, findings, catalogue),
    unknown: unreadSources(facts),
    agent: 'local',
    kubernetes: null,
    ...softwareOf(facts),
    incidents: [],
    facts,
    recentFailures: [],
  });
}
