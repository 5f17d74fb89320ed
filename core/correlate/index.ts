export { apply, finish } from './apply.ts';
export { changedPods, restore, takeChanges } from './persist.ts';
export {
  failureTotals,
  incidentNamespaces,
  isAdvertised,
  kubernetesNode,
  nodeFacts,
  type StuckPod,
  stuckPods,
} from './queries.ts';
export { createState, type State } from './state.ts';
export { isBehind, REOPEN_WINDOW_MS } from './time.ts';
export { compareIncidents, incidentDetail, listIncidents } from './view/incident.ts';
export { countNodes, describeNode, listNodes, nodeDetail } from './view/node.ts';
export { answerPod } from './view/pod.ts';
