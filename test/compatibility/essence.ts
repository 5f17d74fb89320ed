import type { Incident } from '../../core/model/incident.ts';

/** What a later version must still make of the same input; its wording may change. */
export const essence = ({ cause, scope, state, confidence, nodes, podCount, attempts }: Incident) => ({
  ...{ cause, scope, state, confidence },
  ...{ nodes, podCount, attempts },
});
