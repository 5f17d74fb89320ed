import type { Area } from '../definition.ts';

export const BLIND_SPOTS: Area = {
  name: 'Blind spots',
  causes: [
    {
      id: 'agent-silent',
      title: "A node's agent is not reporting",
      explanation:
        "Nothing is known about the node's network while its agent is silent. The node may be down, the agent may not be running, or a firewall may block the aggregator's port.",
      scope: 'node',
      severity: 'warning',
    },
    {
      id: 'unknown',
      title: 'A sandbox fails for a reason that is not in the catalogue',
      explanation:
        'The message names no cause that cniwatch knows, so it shows the innermost error instead of guessing. Failures with the same error are grouped.',
      scope: 'node',
      severity: 'warning',
    },
  ],
};
