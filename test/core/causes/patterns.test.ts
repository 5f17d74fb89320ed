import { parseRegExpLiteral } from '@eslint-community/regexpp';
import { describe, expect, it } from 'vitest';
import { DETAIL_PATTERNS, DETAIL_WORDS } from '../../../core/causes/details.ts';
import { RULES } from '../../../core/causes/judge.ts';
import { LAYERS } from '../../../core/message/layers.ts';
import { NAMES } from '../../../core/message/mask.ts';
import { PLUGIN_WORDS } from '../../../core/message/plugin.ts';

const MAX_PATHS = 20_000;

/** Whether a repetition has only one place to stop, because it cannot match whatever must come after it. */
function stopsByItself(repeated, [next, ...rest]) {
  if (next === undefined) return true;
  if (next.type === 'Character') return !new RegExp(repeated.raw).test(String.fromCodePoint(next.value));
  if (next.type === 'CharacterClass')
    return !next.negate && next.elements.every((one) => stopsByItself(repeated, [one]));
  if (next.type === 'Quantifier')
    return stopsByItself(repeated, [next.element, ...rest]) && (next.min > 0 || stopsByItself(repeated, rest));
  return (
    next.type.endsWith('Group') &&
    next.alternatives.every(({ elements }) => stopsByItself(repeated, [...elements, ...rest]))
  );
}

/** The most ways in which a backtracking engine can get through `node` from one position. */
function paths(node, after) {
  if (node.type === 'Backreference') return Infinity;
  if (node.type === 'Alternative')
    return node.elements.reduce(
      (product, element, at) => product * paths(element, [...node.elements.slice(at + 1), ...after]),
      1,
    );
  if (node.alternatives) return node.alternatives.reduce((sum, alternative) => sum + paths(alternative, after), 0);
  if (node.type !== 'Quantifier') return 1;
  const { min, max, element } = node;
  if (max === Infinity) return Infinity;
  if (element.alternatives) return (max - min + 1) * paths(element, max === 1 ? after : [element]) ** max;
  return stopsByItself(element, after) ? 1 : max - min + 1;
}

const pathsOf = (pattern: RegExp) => paths(parseRegExpLiteral(pattern).pattern, []);

describe('built-in patterns', () => {
  it.each([/a.*b/, /(a+)+b/, /(?:a{1,9}){1,9}b/, /a.{0,200}b.{0,200}c/, /(a)\1/])(
    'would be refused if they were like %s',
    (pattern) => {
      expect(pathsOf(pattern)).toBeGreaterThan(MAX_PATHS);
    },
  );

  it('can backtrack only a bounded number of ways', () => {
    const patterns = [
      ...RULES.flatMap(({ pattern, unless }) => (unless ? [pattern, unless] : [pattern])),
      ...LAYERS.map(({ pattern }) => pattern),
      ...NAMES.map(([pattern]) => pattern),
      ...Object.values(DETAIL_PATTERNS).flat(),
      ...[...PLUGIN_WORDS, ...Object.values(DETAIL_WORDS).flat()].map(([, pattern]) => pattern),
    ];
    expect(
      patterns.filter((pattern) => pathsOf(pattern) > MAX_PATHS).map((pattern) => `${pathsOf(pattern)} ${pattern}`),
    ).toEqual([]);
  });

  it('of rules have no flags or capitals, since the masked error is in lower case', () => {
    expect(RULES.filter(({ pattern }) => pattern.flags || /(?<!\\)[A-Z]/.test(pattern.source))).toEqual([]);
  });

  it('of layers have one capture for each group, since they are joined into one', () => {
    const groups = (pattern: RegExp) => new RegExp(`${pattern.source}|`).exec('').length - 1;
    expect(LAYERS.filter(({ pattern, captures = [] }) => groups(pattern) !== captures.length)).toEqual([]);
  });
});
