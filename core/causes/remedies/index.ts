import type { StepTemplate } from '../definition.ts';

export const REMEDIES = new Map<string, StepTemplate[]>([
  ['unknown', [{ text: "Read the pod's events.", command: 'kubectl describe pod -n {{namespace}} {{pod}}' }]],
]);
