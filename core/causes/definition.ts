import type { Stage } from '../message/layers.ts';
import type { CauseInfo } from '../model/cause.ts';
import type { DetailKey } from './details.ts';

/**
 * How much a match proves, strongest first.
 * - `subject`: names what failed, whatever the reason (a volume, the pause image). The outermost match wins.
 * - `text`: one program's own words. `root`: a generic error that means the same anywhere. The innermost of both wins.
 * - `generic`: an error that means this only in its stage or for its plugin.
 * - `step`: says only which step failed.
 * - `last`: a timeout of nothing in particular.
 */
export type Rank = 'subject' | 'text' | 'root' | 'generic' | 'step' | 'last';

export interface Rule {
  /** Matched against the innermost error as `maskNames` returns it. Every repetition is bounded. */
  pattern: RegExp;
  unless?: RegExp;
  /** The rule holds only in these stages, or when the message shows none. */
  stages?: Stage[];
  /** The rule does not hold when the message shows no stage: its words are as common outside sandboxes. */
  inSandbox?: true;
  /** The rule holds only for these plugins. */
  plugins?: string[];
  variant?: string;
  /** A more specific cause on the same pod explains this one. */
  symptom?: true;
}

export interface CauseDefinition extends Omit<CauseInfo, 'area'> {
  /** What to pick out of the error for the remedy. */
  details?: DetailKey[];
  rules?: Partial<Record<Rank, Array<RegExp | Rule>>>;
}

export interface Area {
  name: string;
  causes: CauseDefinition[];
}

export const inPlugin = (pattern: RegExp, more?: Partial<Rule>): Rule => ({
  pattern,
  stages: ['cni', 'status'],
  ...more,
});
export const inRuntime = (pattern: RegExp, more?: Partial<Rule>): Rule => ({
  pattern,
  stages: ['runtime', 'oci'],
  ...more,
});

/** One step of a remedy. `{{name}}` is a value of the incident, and `{{name|other}}` gives what to say without it. */
export interface StepTemplate {
  /** The step is left out if its text lacks a value. */
  text: string;
  /** The first whose values are all known is shown. */
  command?: string | string[];
  /** The step is only for these plugins. */
  plugins?: string[];
  /** The step is only for this IPAM plugin. */
  ipam?: string;
  /** The step is only for these variants; `''` stands for no variant. */
  variants?: string[];
  /** The step is only for incidents that have this value. */
  needs?: string;
  /** The step is only for incidents that have none of these values, with which another step says more. */
  lacks?: string[];
}

export type Remedies = Record<string, StepTemplate[]>;
