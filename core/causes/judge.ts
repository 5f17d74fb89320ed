import type { Stage } from '../message/layers.ts';
import { AREAS } from './areas/index.ts';
import type { CauseDefinition, Rank, Rule } from './definition.ts';

export interface BuiltInRule extends Rule {
  cause: CauseDefinition;
  rank: Rank;
}

export interface Verdict {
  rule: BuiltInRule;
  basis: 'rule' | 'fallback';
}

export interface Context {
  stage: Stage | null;
  plugin: string | null;
}

const ROUNDS: Rank[][] = [['subject'], ['text', 'root'], ['generic'], ['step'], ['last']];

export const RULES: BuiltInRule[] = AREAS.flatMap((area) => area.causes).flatMap((cause) =>
  ROUNDS.flat().flatMap((rank) =>
    (cause.rules?.[rank] ?? []).map((rule) => ({
      ...(rule instanceof RegExp ? { pattern: rule } : rule),
      cause,
      rank,
    })),
  ),
);

const RULES_BY_ROUND = ROUNDS.map((ranks) => RULES.filter((rule) => ranks.includes(rule.rank)));

function holds(rule: BuiltInRule, { stage, plugin }: Context): boolean {
  // An ordinary container fails for many of the same reasons as a sandbox, and none of them is ours to name.
  if (stage === 'container') return rule.stages?.includes(stage) ?? false;
  if (stage === null ? rule.inSandbox : rule.stages?.includes(stage) === false) return false;
  return rule.plugins === undefined || (plugin !== null && rule.plugins.includes(plugin));
}

function bestOf(rules: BuiltInRule[], masked: string, context: Context): Verdict | null {
  let best: BuiltInRule | null = null;
  let bestScore = -Infinity;
  let ownWords = false;
  for (const rule of rules) {
    const match = holds(rule, context) ? rule.pattern.exec(masked) : null;
    if (match === null || rule.unless?.test(masked)) continue;
    ownWords ||= rule.rank === 'subject' || rule.rank === 'text';
    // Go wraps errors from the left, so the match that ends last is the innermost. On a tie the longer knows more.
    const { index, 0: words } = match;
    const score = rule.rank === 'subject' ? -index : index + words.length + words.length / (masked.length + 1);
    if (score > bestScore) [best, bestScore] = [rule, score];
  }
  return best === null ? null : { rule: best, basis: ownWords ? 'rule' : 'fallback' };
}

/** The built-in rule that best explains a masked error, if any does. */
export function judge(masked: string, context: Context): Verdict | null {
  for (const rules of RULES_BY_ROUND) {
    const verdict = bestOf(rules, masked, context);
    if (verdict !== null) return verdict;
  }
  return null;
}
