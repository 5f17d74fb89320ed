// A load process: the stand-in API server, with the cluster's nodes, pods and events.
import { startFakeApiServer } from '../support/fake-api-server.ts';
import { bulkyPod, eventObject, nodeObject, sandboxError } from '../support/kube-objects.ts';
import {
  ERROR,
  NAMESPACE,
  nodeName,
  obey,
  type Plan,
  planFor,
  PLUGIN,
  podIdentity,
  READER_TOKEN,
  tokenOf,
  wave,
} from './aggregator-plan.ts';

let api: Awaited<ReturnType<typeof startFakeApiServer>>;
let plan: Plan;
const account = (name: string) => `system:serviceaccount:${NAMESPACE}:${name}`;
const podAt = (pod: number, more = {}) => bulkyPod(pod, plan.nodes, { ...podIdentity(plan, pod), ...more });

obey({
  async start(nodes: number) {
    plan = planFor(nodes);
    api = await startFakeApiServer();
    api.generate('nodes', nodes, (node) => nodeObject(nodeName(node)));
    api.generate('pods', plan.running, (pod) => podAt(pod));
    api.tokens.set(READER_TOKEN, { username: account('reader') });
    for (let node = 0; node < nodes; node++) {
      const podUid = podIdentity(plan, node).uid;
      api.tokens.set(tokenOf(node), { username: account('agent'), node: nodeName(node), podUid });
    }
    return api.kubeconfig;
  },
  fail: (start: number, attempt: number) =>
    wave(plan, start, (index) => {
      const pod = podAt(index, { state: 'creating', since: Date.now() });
      if (attempt === 0) api.put(pod);
      // Each attempt's message names another sandbox, so kubelet writes a new event for it.
      api.put(eventObject(pod, sandboxError(PLUGIN, ERROR)));
    }),
  recover: (start: number) => wave(plan, start, (pod) => api.put(podAt(pod, { since: Date.now() }))),
  agentReviews: () =>
    api.callsTo('create', 'tokenreviews').filter(({ body }) => body.spec.token !== READER_TOKEN).length,
  close: () => api.close(),
});
