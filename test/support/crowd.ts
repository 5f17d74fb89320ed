import { connectFakeAgent } from './fake-agent.ts';

const BATCH = 100;

/** Stand-in agents on real WebSockets, to fill a page. Every 97th node is broken and every 211th unknown. */
export async function connectCrowd(url: string, count: number) {
  const unnamed = { plugin: null, network: null, evidence: [], details: { directory: '/etc/cni/net.d' } };
  const summary = '/etc/cni/net.d holds no CNI config.';
  const broken = [
    {
      cause: 'cni-config-missing',
      subject: '/etc/cni/net.d',
      severity: 'critical',
      summary,
      since: Date.now(),
      ...unnamed,
    },
  ];
  const agents = [];
  const beat = setInterval(() => agents.forEach((agent) => agent.heartbeat()), 8000);
  for (let first = 0; first < count; first += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, count - first) }, async (_, offset) => {
      const at = first + offset + 1;
      const agent = await connectFakeAgent(url, `node-${String(at).padStart(4, '0')}`);
      const log =
        at % 211 === 0
          ? { status: 'failed', reason: 'no journal' }
          : { status: 'ok', data: { kind: 'journal', path: '/run/log/journal' } };
      agent.report({ log }, at % 97 === 0 ? broken : []);
      agents.push(agent);
    });
    await Promise.all(batch);
  }
  return () => {
    clearInterval(beat);
    return Promise.all(agents.map((agent) => agent.close()));
  };
}
