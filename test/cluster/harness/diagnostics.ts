import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cniwatch, controlPlane, kubectl } from './control-plane.ts';
import { REPOSITORY } from './layout.ts';
import { nodes } from './node.ts';
import { NAMESPACE } from './release.ts';

const QUICK = { timeoutMs: 15_000 };

const cli = (...args: string[]) => cniwatch(args, QUICK).then(({ stdout, stderr }) => stdout + stderr);

/** Saves every log and the cluster's state, and gives a summary to print. It works on a broken cluster too. */
export async function saveDiagnostics(name: string) {
  const directory = join(REPOSITORY, '.cache/cluster-failures', name.replace(/\W+/g, '-').slice(0, 100));
  mkdirSync(directory, { recursive: true });
  const save = async (file: string, read: () => Promise<string>) => {
    const text = await Promise.resolve().then(read).catch(String);
    writeFileSync(join(directory, file), text);
    return text;
  };
  const logs = ['logs', '-n', NAMESPACE, '-l', 'app.kubernetes.io/name=cniwatch', '--prefix', '--ignore-errors'];
  const [pods, incidents] = await Promise.all([
    save('pods.txt', () => kubectl(['get', 'nodes,pods', '-A', '-o', 'wide'], QUICK)),
    save('incidents.txt', () => cli('incidents', '-o', 'wide')),
    save('incidents.json', () => cli('incidents', '--all', '-o', 'json')),
    save('events.txt', () => kubectl(['get', 'events', '-A', '--sort-by=.lastTimestamp'], QUICK)),
    save('cniwatch.log', () => kubectl([...logs, '--tail=2000'], QUICK)),
    ...nodes.map((node) => save(`${node.name}.json`, () => cli('node', node.name, '-o', 'json'))),
    ...[controlPlane, ...nodes].map((host) =>
      save(`${host.name}.txt`, async () => {
        cpSync(join(host.home, 'log'), join(directory, host.name), { recursive: true });
        return host.exec(['ps', '-ef', '--forest'], QUICK);
      }),
    ),
  ]);
  return `${pods}\n${incidents}\nAll logs are in ${directory}`;
}
