import type { Command } from 'commander';
import type { PodOptions } from '../query/pod.ts';
import { addQueryOptions, examples, parseName } from './query-options.ts';

export function addPod(program: Command): void {
  const command = program
    .command('pod')
    .description('Say why one pod is stuck, or that it is fine')
    .argument('<name>', 'NAME or NAMESPACE/NAME; the pod may be gone', parseName)
    .option('-n, --namespace <name>', "the pod's namespace (default: the context's)", parseName);
  addQueryOptions(command)
    .addHelpText(
      'after',
      examples(
        ['Why is it stuck?', 'cniwatch pod web-0 -n shop'],
        ['Follow it until it starts', 'cniwatch pod shop/web-0 --watch'],
      ),
    )
    .action(async (name: string, options: PodOptions) => (await import('../query/index.ts')).showPod(name, options));
}
