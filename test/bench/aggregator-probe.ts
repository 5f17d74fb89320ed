import { Agent, get } from 'node:https';
import { nodeName, type Plan, podIdentity, READER_TOKEN, SERVER_NAME } from './aggregator-plan.ts';

const QUERY_EVERY_MS = 25;

export function createReader(port: number, ca: string) {
  const agent = new Agent({ keepAlive: true, ca, servername: SERVER_NAME });
  const headers = { authorization: `Bearer ${READER_TOKEN}` };
  const read = (path: string) =>
    new Promise<Buffer[]>((resolve, reject) => {
      get({ host: '127.0.0.1', port, path, agent, headers }, (response) => {
        if (response.statusCode !== 200) reject(new Error(`${path}: status ${response.statusCode}`));
        response.toArray().then(resolve, reject);
      }).on('error', reject);
    });
  const text = async (path: string) => Buffer.concat(await read(path)).toString();
  return { read, text, api: async (path: string) => JSON.parse(await text(`/api/v1/${path}`)) };
}
export type Reader = ReturnType<typeof createReader>;

/** Asks every kind of query in turn, at a fixed rate whether or not the last was answered, so that no stall hides. */
export function probe(reader: Reader, plan: Plan, incident: () => string | undefined) {
  const answers: Array<Promise<number>> = [];
  const timer = setInterval(() => {
    const turn = answers.length;
    const { namespace, name } = podIdentity(plan, plan.running + ((turn * 37) % plan.failing));
    const paths = [
      'status',
      'incidents',
      `incidents${incident() ? `/${incident()}` : ''}`,
      'incidents?all=true',
      'nodes',
    ];
    paths.push(`nodes/${nodeName(turn % plan.failingNodes)}`, `pods/${namespace}/${name}`);
    const path = [...paths.map((each) => `/api/v1/${each}`), '/metrics'][turn % (paths.length + 1)];
    const start = performance.now();
    // One that fails counts as never answered.
    answers.push(
      reader.read(path).then(
        () => performance.now() - start,
        () => Infinity,
      ),
    );
  }, QUERY_EVERY_MS);
  return () => (clearInterval(timer), Promise.all(answers));
}
