import { describe, expect, it } from 'vitest';
import { createCatalogue } from '../../../core/causes/catalogue.ts';
import { parseUserRules } from '../../../core/rules/user-rules.ts';
import { named, plugin } from '../causes/samples/wrap.ts';

const load = (...lines: string[]) => createCatalogue(parseUserRules(lines.join('\n'), 'ours.yaml'));
const failure = (error: string, type?: string) => named(plugin(error, type));
const NOTHING = { plugin: null, network: null, node: null, pod: null, details: {} };

describe("a user's rules", () => {
  it('add a cause whose remedy is filled from the error', () => {
    const catalogue = load(
      'rules:',
      '- cause: lane-closed',
      "  error: 'lane (?P<lane>.+) is closed'",
      '  title: A lane is closed.',
      '  severity: warning',
      '  scope: network',
      "  remedy: [{text: 'Open it on {{node|the node}}.', command: 'lanectl open {{lane}}'}]",
    );
    const { cause, basis, details } = catalogue.diagnose(failure('lane $(a) is closed'));
    expect({ cause, basis }).toEqual({ cause: 'lane-closed', basis: 'rule' });
    expect(catalogue.info(cause)).toMatchObject({ title: 'A lane is closed', severity: 'warning', scope: 'network' });
    expect(catalogue.remedy({ ...NOTHING, cause, details })).toEqual([
      { text: 'Open it on the node.', command: "lanectl open '$(a)'" },
    ]);
  });

  it('outrank ours, in their order, where all their conditions hold', () => {
    const catalogue = load(
      '- {cause: pod-gone, error: deadline, plugin: cilium-cni, operation: setup, network: pods}',
      '- {cause: ipam-leak, error: deadline, operation: teardown}',
      '- {cause: ipam-leak, error: deadline, network: other}',
      '- {cause: ipam-conflict, error: deadline, message: \'type="(cilium-cni|ptp)"\'}',
    );
    const of = (type: string) => catalogue.diagnose(failure('context deadline exceeded', type));
    expect(['cilium-cni', 'ptp', 'bridge'].map((type) => of(type).cause)).toEqual([
      'pod-gone',
      'ipam-conflict',
      'runtime-timeout',
    ]);
    expect(of('ptp').symptom).toBe(false);
  });

  it('put their steps before those of a built-in cause', () => {
    const context = { ...NOTHING, cause: 'ipam-exhausted' };
    const steps = load('- {cause: ipam-exhausted, error: a, remedy: [{text: See the runbook.}]}').remedy(context);
    expect(steps).toEqual([{ text: 'See the runbook.' }, ...createCatalogue().remedy(context)]);
  });

  it('cannot hang on a long line', () => {
    const catalogue = load("- {cause: pod-gone, message: '(a+)+b$'}");
    expect(catalogue.diagnose(`b${'a'.repeat(1_000_000)}`).cause).toBe('unknown');
  });

  it.each(['', '# none yet', 'rules:', 'rules: []', '[]'])('may be empty: %j', (text) => {
    expect(parseUserRules(text, 'ours.yaml').ruleCount).toBe(0);
  });

  const step = (command: string) => ['  error: a', '  remedy:', '  - text: Look.', `    command: ${command}`];
  it.each([
    [['  eror: a'], 'line 3: "eror" is not a known key'],
    [['  plugin: a'], 'line 2: this entry needs a pattern'],
    [['  error: a', '- error: b'], 'line 4: "cause" is required'],
    [['  error: a', '- just text'], 'line 4: this entry must be a mapping'],
    [['  error: a', '  error: b'], 'line 4: Map keys must be unique'],
    [['  error: "\\d"'], 'line 3: Invalid escape sequence \\d; put a pattern in single quotes'],
    [['  error: (a'], 'line 3: "error" is not an RE2 regular expression'],
    [['  error: a(?=b)'], 'line 3: "error" is not an RE2 regular expression'],
    [['  error: a|'], 'line 3: "error" matches empty text'],
    [['  error: a.{1,999}b.{1,999}'], 'line 3: "error" is too complex'],
    [['  error: 7'], 'line 3: "error" must be text'],
    [['  error: a', '  title: Mine'], 'line 4: "title" cannot be set here: pod-gone is a built-in cause'],
    [['  error: a', '- cause: pod-gon', '  error: b'], 'line 4: "cause" is pod-gon, which is not in the catalogue'],
    [['  error: a', '- cause: My Cause', '  error: b'], 'line 4: "cause" must be lower-case'],
    [['  error: a', '  severity: high'], 'line 4: "severity" must be one of critical, warning, info'],
    [['  error: a', '---', 'rules: []'], 'line 4: a rules file holds one YAML document'],
    [step('ls {{nod}}'), 'line 6: "command" uses {{nod}}'],
    [step('ls "a {{pod}}"'), 'line 6: "command" has {{pod}} inside quotes'],
    [step("ls 'a' '{{pod}}'"), 'line 6: "command" has {{pod}} inside quotes'],
    [step('ls ${{pod}}'), 'line 6: "command" has {{pod}} inside quotes'],
    [step('"ls\\nls"'), 'line 6: "command" must be one line'],
  ])('are refused with the line: %j', (lines, message) => {
    expect(() => load('rules:', '- cause: pod-gone', ...lines)).toThrow(`ours.yaml, ${message}`);
    expect(() => load('# a bare list', '- cause: pod-gone', ...lines)).toThrow(`ours.yaml, ${message}`);
  });

  it('are refused when the file is something else, or too large', () => {
    expect(() => load('hello')).toThrow('ours.yaml, line 1: the file must be a mapping');
    expect(() => load('rules: *nowhere')).toThrow(/^ours\.yaml.*nowhere/);
    expect(() => load('#'.repeat(2 ** 20 + 1))).toThrow('at most 1 MiB');
  });
});
