import type { NodeDetail } from '../../core/model/api.ts';
import type { NodeFacts, RuntimeFacts, Source } from '../../core/model/facts.ts';
import { plural } from '../../core/text.ts';
import { paragraph } from './layout.ts';
import { toneOf, type View } from './view.ts';
import { joined } from './words.ts';

type SourceName = keyof NodeFacts;
type Data<Name extends SourceName> = Extract<NodeFacts[Name], { status: 'ok' }>['data'];

interface Check<T> {
  label: string;
  /** Findings of these causes mean that the check did not pass. */
  causes?: RegExp;
  describe: (data: T) => string;
  /** A fault that the facts show, also before it has lasted long enough to be a finding. */
  fails?: (data: T) => boolean;
}

export const dataOf = <T>(source: Source<T> | undefined): T | undefined =>
  source?.status === 'ok' ? source.data : undefined;

function condition(name: string, state: RuntimeFacts['runtimeReady']): string {
  if (!state) return `${name} not reported`;
  return state.status ? name : joined([`${name} is false`, state.message || state.reason], ': ');
}

const CHECKS: { [Name in SourceName]-?: Check<Data<Name>> } = {
  cni: {
    label: 'CNI config',
    causes: /^cni-(config|binary)-/,
    describe: ({ active, confDir }) =>
      active
        ? `${active.file}: network ${active.network} (${active.plugins.join(', ')})`
        : `no usable config in ${confDir}`,
    fails: ({ active }) => !active,
  },
  runtime: {
    label: 'Runtime',
    causes: /^runtime-/,
    describe: ({ name, version, socket, runtimeReady, networkReady, loadError }) =>
      joined(
        [
          `${name} ${version} at ${socket}`,
          condition('RuntimeReady', runtimeReady),
          condition('NetworkReady', networkReady),
          loadError && `last load: ${loadError}`,
        ],
        '; ',
      ),
    fails: ({ runtimeReady, networkReady }) => runtimeReady?.status === false || networkReady?.status === false,
  },
  sandboxes: {
    label: 'Sandboxes',
    describe: (sandboxes) => `${sandboxes.filter(({ ready }) => ready).length} of ${sandboxes.length} ready`,
  },
  pools: {
    label: 'Addresses',
    causes: /^ipam-/,
    describe: (pools) => {
      const hidden = pools.filter(({ inspected }) => !inspected).length;
      return joined([plural(pools.length, 'pool'), hidden && `${hidden} not inspected`]);
    },
  },
  pluginNeeds: {
    label: 'Plugin needs',
    causes: /^(cni-daemon-|cni-credentials|apiserver-)/,
    describe: (needs) =>
      needs.length ? `${needs.filter(({ state }) => state === 'ok').length} of ${needs.length} met` : 'none known',
    fails: (needs) => needs.some(({ state }) => state === 'failed'),
  },
  sriov: {
    label: 'SR-IOV',
    causes: /^sriov-/,
    describe: (pfs) => `${plural(pfs.length, 'PF')}, ${plural(pfs.flatMap(({ vfs }) => vfs).length, 'VF')}`,
  },
  devices: {
    label: 'Devices',
    causes: /^device-/,
    describe: ({ resources, from }) =>
      `${plural(resources.length, 'resource')}, by kubelet's ${from === 'api' ? 'API' : from}`,
  },
  host: {
    label: 'Host',
    causes: /^host-/,
    describe: ({ kernel, architecture }) => `kernel ${kernel}, ${architecture}`,
  },
  log: { label: 'Kubelet log', describe: ({ kind, path }) => `${kind} ${path}` },
};

const LABEL_WIDTH = 14;
const STATE_WIDTH = 9;

export const sourceLabel = (source: string): string =>
  Object.hasOwn(CHECKS, source) ? CHECKS[source as SourceName].label : source;

function outcome(node: NodeDetail, name: SourceName): [state: string, text: string] | null {
  const check = CHECKS[name] as Check<unknown>;
  const source: Source<unknown> | undefined = node.facts[name];
  const severities = node.findings.filter(({ cause }) => check.causes?.test(cause)).map(({ severity }) => severity);
  const judged = severities.includes('critical') ? 'failed' : severities.find((severity) => severity === 'warning');
  const gap = node.unknown.find((unknown) => unknown.source === name)?.reason;
  if (!source) return gap ? ['unknown', gap] : null;
  if (source.status !== 'ok')
    return [judged ?? (gap || source.status === 'failed' ? 'unknown' : 'absent'), source.reason];
  const seen = check.fails?.(source.data) ? 'failed' : gap ? 'unknown' : 'ok';
  return [judged ?? seen, joined([check.describe(source.data), gap], '; ')];
}

/** One line for each source: whether it passed, and what it saw or why it saw nothing. */
export function checkLines(view: View, node: NodeDetail): string[] {
  return (Object.keys(CHECKS) as SourceName[]).flatMap((name) => {
    const result = outcome(node, name);
    if (!result) return [];
    const [state, text] = result;
    const lead = `  ${state.padEnd(STATE_WIDTH)}${CHECKS[name].label.padEnd(LABEL_WIDTH)}`;
    return paragraph(view, text, { lead, leadTone: toneOf(state) ?? 'dim' });
  });
}
