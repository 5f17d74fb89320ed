import { type Command, Option } from 'commander';
import { addHostOptions } from './host-options.ts';
import { addQueryOptions, examples, parseNodeName, type QueryOptions } from './query-options.ts';

type HostOptions = Parameters<typeof import('../local/run.ts').inspectLocal>[0];

export type LocalOptions = HostOptions & { local?: boolean };

/** `--local` and the host's paths. Without `--local` a path would be ignored, so it is refused. */
export function addLocalOptions(command: Command): Command {
  command.optionsGroup('On a node, with no cluster and no aggregator:');
  command.addOption(new Option('--local', 'inspect this machine once').conflicts(['watch', 'node']));
  const before = command.options.length;
  const hostOptions = addHostOptions(command).options.slice(before);
  return command.hook('preAction', () => {
    const given = hostOptions.find((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
    if (given && !command.getOptionValue('local')) throw new Error(`${given.long} needs --local`);
  });
}

export function addNodes(program: Command): void {
  addQueryOptions(program.command('nodes').description('List the nodes by CNI readiness, worst first'))
    .addHelpText(
      'after',
      examples(
        ['Which nodes cannot start pods?', 'cniwatch nodes'],
        ['With runtimes and incident ids', 'cniwatch nodes -o wide'],
      ),
    )
    .action(async (options: QueryOptions) => (await import('../query/index.ts')).showNodes(options));
}

async function showNode(name: string | undefined, options: QueryOptions & LocalOptions): Promise<void> {
  if (options.local && name !== undefined) throw new Error("give a node's name or --local, not both");
  if (name === undefined && !options.local) throw new Error("give a node's name, or --local for this machine");
  const query = await import('../query/index.ts');
  if (name !== undefined) return query.showNode(name, options);
  const { inspectLocal } = await import('../local/run.ts');
  return query.printAnswer(query.nodeAnswer(await inspectLocal(options)), options);
}

export function addNode(program: Command): void {
  const command = program
    .command('node')
    .description("Show one node's checks; --local needs no cluster")
    .argument('[name]', "the node's name", parseNodeName);
  addLocalOptions(addQueryOptions(command))
    .addHelpText(
      'after',
      examples(
        ['Config, runtime, addresses, VFs and recent failures', 'cniwatch node worker-3'],
        ['With the winning config, all changes and all VFs', 'cniwatch node worker-3 -o wide'],
        ['On the node itself, as root', 'cniwatch node --local'],
        ['In a `kubectl debug node` pod', 'cniwatch node --local --host-root /host'],
      ),
    )
    .action(showNode);
}
