// A load process: one simulated node for each agent, behind the agent's own uplink and log reader.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import tls from 'node:tls';
import { agentUrl } from '../../agent/uplink/dial.ts';
import { Uplink } from '../../agent/uplink/index.ts';
import { logged } from '../support/kubelet-log.ts';
import { nodeFacts, ok, runningSandboxes, sandboxOf } from './aggregator-facts.ts';
import {
  ERROR,
  nodeName,
  obey,
  type Plan,
  planFor,
  PLUGIN,
  podIdentity,
  sandboxId,
  SERVER_NAME,
  tokenOf,
  wave,
} from './aggregator-plan.ts';

const FAILURES_PER_FRAME = 200;
const DIALS_PER_TURN = 5;
/** How often an agent looks at its runtime's sandboxes while they change. */
const LOOK_MS = 2000;

let plan: Plan;
let agents: Array<ReturnType<typeof simulate>>;
let lostSessions = 0;
const log = { info() {}, warn: (_fields, text) => (lostSessions += Number(text.startsWith('lost'))) };

// Real agents have a machine each. These share one thread, which must not fall so far behind that they time out:
// they parse the CA once, and start only a few connections in each turn of the event loop.
const { createSecureContext } = tls;
let context: tls.SecureContext | undefined;
tls.createSecureContext = (options) => (context ??= createSecureContext({ ...options, singleUse: false }));
let [line, dials] = [Promise.resolve(), 0];

class SharingUplink extends Uplink {
  async connect(url: URL) {
    if (dials++ % DIALS_PER_TURN === 0) line = line.then(() => nextTurn());
    await line;
    return super.connect(url);
  }
}

const MODEL = {
  ...{ namespace: 'model-namespace', name: 'model-pod', uid: '99999999-9999-4999-8999-999999999999' },
  ...{ sandbox: 'f'.repeat(64), time: String(Date.now()) },
};
const FIELD_OF = Object.fromEntries(Object.entries(MODEL).map(([field, value]) => [value, field]));
const MODEL_VALUE = new RegExp(Object.values(MODEL).join('|'), 'g');
const MODEL_FAILURES = logged({ ...MODEL, plugin: PLUGIN, error: ERROR }, Number(MODEL.time)).map((failure) =>
  JSON.stringify(failure),
);

/** The agent's log reader has read one attempt, and the others differ from it only in their names and times. */
function spooled(pod: number, attempt: number) {
  const values = { ...podIdentity(plan, pod), sandbox: sandboxId(pod, attempt), time: Date.now() };
  return MODEL_FAILURES.map((json) => json.replace(MODEL_VALUE, (value) => values[FIELD_OF[value]]));
}

function spoolInMemory(stream: string) {
  return {
    stream,
    acknowledged: 0,
    waiting: [] as string[],
    get last() {
      return this.acknowledged + this.waiting.length;
    },
    agreesWith: () => true,
    acknowledge(committed: number) {
      this.acknowledged += this.waiting.splice(0, committed - this.acknowledged).length;
    },
    next(sent: number) {
      const from = Math.max(0, sent - this.acknowledged);
      const [first, failures] = [this.acknowledged + from + 1, this.waiting.slice(from, from + FAILURES_PER_FRAME)];
      const json = `{"type":"failures","first":${first},"time":${Date.now()},"failures":[${failures.join()}]}`;
      return failures.length === 0 ? null : { json, last: first + failures.length - 1 };
    },
  };
}

function simulate(node: number, url: string, directory: string) {
  const [tokenFile, caFile] = [join(directory, `token-${node}`), join(directory, 'tls.crt')];
  writeFileSync(tokenFile, tokenOf(node));
  const sandboxes = runningSandboxes(plan, node);
  const spool = spoolInMemory(`stream-${node}`);
  let news: object | null = null;
  let look: NodeJS.Timeout | undefined;
  const reports = {
    restart: () => (news = { facts: nodeFacts(node, sandboxes), findings: [], warnings: [] }),
    next() {
      const report = news && JSON.stringify({ type: 'report', ...news });
      news = null;
      return report;
    },
  };
  const where = { url: agentUrl(url), node: nodeName(node), serverName: SERVER_NAME, tokenFile, caFile };
  const uplink = new SharingUplink({ ...where, spool, reports, log, directory: { read: () => null, write() {} } });
  return {
    spool,
    fail(pod: number, attempt: number) {
      spool.waiting.push(...spooled(pod, attempt));
      uplink.wake('failures');
    },
    start(pod: number) {
      sandboxes.push(sandboxOf(plan, pod, Date.now()));
      look ??= setTimeout(() => {
        look = undefined;
        news ??= { facts: { sandboxes: ok(sandboxes) } };
        uplink.wake('report');
      }, LOOK_MS);
    },
  };
}

obey({
  start(nodes: number, url: string, directory: string) {
    plan = planFor(nodes);
    agents = Array.from({ length: nodes }, (_, node) => simulate(node, url, directory));
  },
  fail: (start: number, attempt: number) => wave(plan, start, (pod) => agents[plan.nodeOf(pod)].fail(pod, attempt)),
  recover: (start: number) => wave(plan, start, (pod) => agents[plan.nodeOf(pod)].start(pod)),
  counts: () => ({ lostSessions, unacknowledged: agents.reduce((sum, { spool }) => sum + spool.waiting.length, 0) }),
});
