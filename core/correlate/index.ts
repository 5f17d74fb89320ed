export { apply, finish } from './apply.ts';
export { canOfferAgain, changedPods, offerPodsAgain, restore, takeChanges, takePods } from './persist.ts';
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
export { countNodes, listNodes } from './view/node-list.ts';
export { describeNode, nodeDetail } from './view/node.ts';
export { answerPod } from './view/pod.ts';
