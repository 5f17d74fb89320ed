import type { NodeDetail } from '../../core/model/api.ts';
import { joined, plural, shorten } from '../../core/text.ts';
import { fixSection, headline } from './advice.ts';
import { ruled } from './incidents.ts';
import { blocks, fields, paragraph, section } from './layout.ts';
import { checkLines } from './node-checks.ts';
import { cniSections } from './node-cni.ts';
import { resourceSections } from './node-resources.ts';
import { table } from './table.ts';
import type { View } from './view.ts';
import { age, ago } from './words.ts';

const RECENT_FAILURES = 5;
const MAX_EVIDENCE_LENGTH = 1000;

function verdict({ name, findings, unknown, readiness, kubernetes, incidents }: NodeDetail): string {
  const noAgent = unknown.find(({ source }) => source === 'agent');
  if (noAgent) return `Nothing current is known of node ${name}: ${noAgent.reason}`;
  const open = incidents.length > 0 ? `, but has ${plural(incidents.length, 'open incident')}` : '';
  if (readiness === 'ready') return `Node ${name} passes every check${open}.`;
  if (readiness === 'unknown') return `No fault found on node ${name}, but not everything could be checked.`;
  const unnoticed = readiness === 'broken' && kubernetes === 'Ready' ? ', though Kubernetes says Ready' : '';
  return `Node ${name} has ${plural(findings.length, 'finding')}${unnoticed}.`;
}

function renderFinding(view: View, finding: NodeDetail['findings'][number]): string[] {
  const { cause, plugin, network, evidence } = finding;
  const overview = fields(view, [
    ['Cause', joined([cause, plugin && `plugin ${plugin}`, network && `network ${network}`])],
    ['Since', ago(view, finding.since)],
  ]);
  const proof = evidence.flatMap((text) => paragraph(view, shorten(text, MAX_EVIDENCE_LENGTH), { lead: '  - ' }));
  return blocks(
    [...headline(view, finding.severity, finding.summary), ...overview],
    section(view, 'Evidence', proof),
    fixSection(view, finding.remedy),
  );
}

function failureLines(view: View, { recentFailures }: NodeDetail): string[] {
  const failures = view.wide ? recentFailures : recentFailures.slice(0, RECENT_FAILURES);
  return table(
    view,
    [
      { header: 'AGE', value: ({ time }) => age(view, time) },
      { header: 'POD', value: ({ pod }) => pod },
      { header: 'CAUSE', value: ({ cause }) => cause },
      { header: 'ERROR', value: ({ error }) => error, cut: true, optional: true },
    ],
    failures,
    '  ',
  );
}

/** The verdict, each finding with its fix, and then all that was seen. */
export function renderNode(view: View, node: NodeDetail): string[] {
  const top = [
    ...headline(view, node.readiness, verdict(node)),
    ...fields(view, [
      ['Kubernetes', node.kubernetes],
      ['Agent', node.agent === 'local' ? null : node.agent],
      ['Incidents', node.incidents.join(', ')],
    ]),
  ];
  const seen = blocks(
    section(view, node.agent === 'silent' ? 'Checks, as last reported' : 'Checks', checkLines(view, node)),
    ...cniSections(view, node.facts),
    ...resourceSections(view, node.facts),
    section(view, 'Recent failures', failureLines(view, node)),
  );
  const findings = node.findings.map((finding) => renderFinding(view, finding));
  return blocks(top, ruled(view, seen.length ? [...findings, seen] : findings));
}
