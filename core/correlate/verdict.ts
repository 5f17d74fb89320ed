import type { CauseId } from '../model/cause.ts';
import type { Diagnosis } from '../model/diagnosis.ts';
import { AGENT_SILENT, dataOf } from './nodes.ts';
import { workloadOf } from './pods.ts';
import { whyNoDevice } from './sriov.ts';
import type { Episode, HeldFinding, LiveIncident, NodeTrack, State, Verdict } from './state.ts';
import { isSilence, strandKey } from './strands.ts';
import { latest, MINUTE, SECOND } from './time.ts';

const CONFIG_CAUSES = ['cni-config-invalid', 'cni-config-not-loaded', 'cni-config-missing'];
/** CRI-O skips a config whose plugin it cannot run, and then says that there is none. */
const CRIO_CONFIG_CAUSES = [...CONFIG_CAUSES, 'cni-binary-missing', 'cni-binary-broken'];
const CAUSES_OF_TIMEOUTS = [
  'runtime-unavailable',
  'cni-daemon-unavailable',
  'apiserver-unreachable',
  'host-resources-exhausted',
];

/** The causes that stop host-network pods too. */
const BEYOND_POD_NETWORK = /^(runtime-|sandbox-|cgroup-|host-resources-|agent-)/;

/** A check takes a while to be sure, and kubelet a while to notice a repair. */
const FOUND_LATE_MS = MINUTE;
const NOTICED_LATE_MS = 20 * SECOND;
const LOAD_TIME_MS = 5 * SECOND;
/** Once what stopped a node is repaired, its pods need a retry or two. */
const RETRY_MS = MINUTE;

/** The findings that could lie behind a message, the likeliest first. */
function explanationsOf({ cause, symptom }: Diagnosis, node: NodeTrack): CauseId[] {
  if (cause === 'cni-config-missing')
    return dataOf(node.facts.cni)?.rules === 'cri-o' ? CRIO_CONFIG_CAUSES : CONFIG_CAUSES;
  if (cause === 'ipam-exhausted') return ['ipam-leak', cause];
  return symptom ? CAUSES_OF_TIMEOUTS : [cause];
}

export function differ(one: string | null, other: string | null): boolean {
  return one !== null && other !== null && one !== other;
}

export function isOtherPool({ cause, network }: Pick<Verdict, 'cause' | 'network'>, other: string | null): boolean {
  return cause.startsWith('ipam-') && differ(network, other);
}

function explains({ finding, since, clearedAt }: HeldFinding, { lead, heardAt }: Episode): boolean {
  const { cause, symptom } = lead.diagnosis;
  const time = lead.last.time ?? heardAt;
  if (isOtherPool(lead.diagnosis, finding.network)) return false;
  if (symptom && finding.severity !== 'critical') return false;
  if (clearedAt === null) return finding.cause === cause || time >= since - FOUND_LATE_MS;
  return time >= since - FOUND_LATE_MS && time <= clearedAt + NOTICED_LATE_MS;
}

function findingBehind(episode: Episode, candidates: HeldFinding[]): HeldFinding | undefined {
  if (candidates.length === 0) return undefined;
  return explanationsOf(episode.lead.diagnosis, episode.node)
    .map((cause) => candidates.findLast((held) => held.finding.cause === cause && explains(held, episode)))
    .find((held) => held !== undefined);
}

export function presentFindingBehind(episode: Episode): HeldFinding | undefined {
  const { findings } = episode.node;
  return findings.size === 0 ? undefined : findingBehind(episode, [...findings.values()]);
}

export function clearedFindingBehind(episode: Episode): HeldFinding | undefined {
  // Of two that followed each other, the later one describes the failure's period.
  return episode.node.cleared.findLast((held) => findingBehind(episode, [held]));
}

/** An agent that cannot ask the runtime cannot see this itself, but kubelet's complaint and a sound config show it. */
export function unloadedConfig({ lead, node, heardAt }: Episode): string | null {
  const cni = dataOf(node.facts.cni);
  if (lead.diagnosis.cause !== 'cni-config-missing' || !cni?.active || dataOf(node.facts.runtime)) return null;
  const { file } = cni.active;
  const changedAt = latest(
    cni.files.find(({ name }) => file.endsWith(name))?.modifiedAt ?? null,
    cni.history.at(-1)?.time ?? null,
  );
  if (changedAt === null || (lead.last.time ?? heardAt) < changedAt + node.clockOffset + LOAD_TIME_MS) return null;
  return file.startsWith('/') ? file : `${cni.confDir}/${file}`;
}

function byText(state: State, { lead: { diagnosis }, node, pod }: Episode): Verdict {
  const { cause, plugin, network, details } = diagnosis;
  if (cause === 'pod-phase-regression') {
    const family = `${cause} ${details.variant === 'illegal' ? 'illegal' : 'expected'}`;
    return {
      cause,
      family,
      scope: 'node',
      subject: `${node.name} ${details.boot ?? ''}`,
      plugin,
      network,
      details,
      proof: null,
    };
  }
  const { scope } = state.catalogue.info(cause);
  const subject = { node: node.name, network: '', pod: pod ? workloadOf(pod) : '' }[scope];
  return { cause, family: strandKey(diagnosis), scope, subject, plugin, network, details, proof: null };
}

function onNode(text: Verdict, cause: CauseId, node: NodeTrack): Verdict {
  return { ...text, cause, family: cause, scope: 'node', subject: node.name };
}

function stopsWholeNode(state: State, { cause, scope, findings }: LiveIncident, node: NodeTrack): boolean {
  if (cause === 'unknown' || (scope !== 'node' && scope !== 'cluster')) return false;
  const found = [...node.findings.values()].filter((held) => findings.has(held));
  if (cause === AGENT_SILENT) return found.length > 0 && node.api?.ready !== true;
  if (found.some(({ finding }) => finding.severity === 'critical')) return true;
  const isFailing = [...node.stuck].some((other) => !isSilence(other.lead) && other.verdict?.cause === cause);
  return isFailing && state.catalogue.info(cause).severity === 'critical';
}

/** A pod that waits without a word is taken to wait for whatever stops its whole node. */
function bySurroundings(state: State, { node, pod, verdict }: Episode, text: Verdict): Verdict {
  if (node.name === '') return text;
  const concerns = ({ cause }: LiveIncident): boolean => !pod?.api?.hostNetwork || BEYOND_POD_NETWORK.test(cause);
  const blocking = [...node.incidents].find((incident) => concerns(incident) && stopsWholeNode(state, incident, node));
  if (blocking) return onNode(text, blocking.cause, node);
  if (!verdict || verdict.cause === 'unknown') return text;
  const until = verdict.until ?? state.now + RETRY_MS;
  return state.now < until ? { ...verdict, until } : text;
}

/** Facts outrank text, for the period that they describe. */
export function judge(state: State, episode: Episode): Verdict {
  const { node, pod, verdict } = episode;
  const explained = episode.lead.last.order;
  const text = byText(state, episode);
  if (isSilence(episode.lead)) return bySurroundings(state, episode, text);
  if (text.cause === 'sriov-device-unassigned' && pod?.api) {
    const reason = whyNoDevice(state, pod.api, node, text.network);
    return reason ? { ...text, details: { ...text.details, ...reason.details }, proof: reason.proof } : text;
  }
  const present = presentFindingBehind(episode);
  const file = present ? null : unloadedConfig(episode);
  if (file !== null) {
    const proof = {
      source: 'node',
      text: `${file} on ${node.name} is valid, yet kubelet says that no config is loaded.`,
    };
    return { ...onNode(text, 'cni-config-not-loaded', node), details: { file }, proof, explained };
  }
  const held = present ?? clearedFindingBehind(episode);
  if (held) return { ...onNode(text, held.finding.cause, node), explained };
  return verdict?.explained === explained ? verdict : text;
}
