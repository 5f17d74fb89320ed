/** Passes on what the readers find, and holds back what counts only if the whole input has nothing better. */
import type { Catalogue, Diagnosis } from '../model/diagnosis.ts';
import type { Failure } from '../model/failure.ts';
import type { Input } from '../model/input.ts';
import { redactText } from '../redact.ts';
import { shorten } from '../text.ts';

export interface Collector {
  /** Its text is redacted already. */
  add(input: Input): void;
  addFailure(failure: Failure): void;
  /** A failure's words with nothing around them, as in a title or a sentence that repeats what is pasted below. */
  addQuoted(failure: Failure): void;
  /** Text that may be an error, with no sign that it is about a sandbox. */
  addBare(failure: Failure): void;
  hasFailed: (podName: string | null | undefined) => boolean;
  /** How well the catalogue knows this text. */
  basisOf: (text: string) => Diagnosis['basis'];
  /** Call once, after the last reader has ended. */
  finish(): void;
  /** How many failures have been recognised so far. */
  readonly failures: number;
}

const MAX_SAMPLES = 200;
const MAX_HELD = 5000;

const isSound = ({ basis, wrapped, symptom }: Diagnosis): boolean =>
  wrapped ? basis !== 'none' : basis === 'rule' && !symptom;

export function createCollector(emit: (input: Input) => void, catalogue: Pick<Catalogue, 'diagnose'>): Collector {
  const samples: string[] = [];
  const failedPods = new Set<string | null | undefined>();
  const quoted = new Map<string, Failure>();
  const bare = new Map<string, Failure>();
  let failures = 0;

  const add = (input: Input): void => {
    if (input.kind === 'failure' || input.kind === 'phase-regression') failures += 1;
    if (input.kind === 'failure') {
      const { message, pod } = input.failure;
      if (samples.length < MAX_SAMPLES) samples.push(message);
      if (pod?.name) failedPods.add(pod.name);
    } else if (input.kind === 'pod' && input.pod.rejected?.message) samples.push(input.pod.rejected.message);
    else if (input.kind === 'node' && input.node.ready === false) samples.push(input.node.readyMessage);
    emit(input);
  };

  const addFailure = (failure: Failure): void => {
    add({ kind: 'failure', failure: { ...failure, message: shorten(redactText(failure.message)) } });
  };

  const finish = (): void => {
    if (quoted.size > 0) {
      const shown = new Set(samples.map((message) => catalogue.diagnose(message).cause));
      const judged = [...quoted.values()].map((failure) => ({ failure, ...catalogue.diagnose(failure.message) }));
      const hasBetter = shown.size > 0 || judged.some(({ basis }) => basis !== 'none');
      for (const { failure, cause, basis, sandboxId } of judged) {
        const repeats = basis === 'none' ? hasBetter : shown.has(cause);
        if (sandboxId !== null || !repeats) addFailure(failure);
      }
    }
    if (failures > 0 || samples.length > 0) return;
    for (const failure of bare.values()) if (isSound(catalogue.diagnose(failure.message))) addFailure(failure);
  };

  return {
    add,
    addFailure,
    addQuoted: (failure) => (quoted.size < MAX_HELD ? void quoted.set(failure.message, failure) : addFailure(failure)),
    addBare(failure) {
      if (failures === 0 && bare.size < MAX_HELD) bare.set(failure.message, failure);
    },
    hasFailed: (name) => failedPods.has(name),
    basisOf: (text) => catalogue.diagnose(text).basis,
    finish,
    get failures() {
      return failures + quoted.size;
    },
  };
}
