import { Argument, type Command } from 'commander';
import { SCRIPTS } from '../completion/scripts.ts';
import { examples } from './query-options.ts';

export function addCompletion(program: Command): void {
  program
    .command('completion')
    .description('Print a shell completion script')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .addHelpText(
      'after',
      examples(
        ['In ~/.bashrc', 'source <(cniwatch completion bash)'],
        ['In ~/.zshrc, after compinit', 'source <(cniwatch completion zsh)'],
        ['In ~/.config/fish/config.fish', 'cniwatch completion fish | source'],
      ),
    )
    .action((shell: keyof typeof SCRIPTS) => void process.stdout.write(SCRIPTS[shell]));

  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => {
      const { complete } = await import('../completion/complete.ts');
      process.stdout.write(await complete(program, words));
    });
}
