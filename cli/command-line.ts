import type { Command, Option } from 'commander';

/** The option that `flag` names, on this command or on any below it. */
export function findOption(command: Command, flag: string): Option | undefined {
  const own = command.options.find(({ short, long }) => flag === short || flag === long);
  return own ?? command.commands.map((below) => findOption(below, flag)).find(Boolean);
}

export interface CommandLine {
  command: Command;
  /** The words that name the command. */
  path: string[];
  /** All other words, in their order. */
  rest: string[];
}

/** Finds the command among the words, so that its flags may stand before it, as kubectl allows. */
export function splitCommandLine(program: Command, words: readonly string[]): CommandLine {
  const line: CommandLine = { command: program, path: [], rest: [] };
  const left = [...words];
  while (line.command.commands.length && left[0] !== undefined && left[0] !== '--') {
    const word = left[0];
    const below = line.command.commands.find((command) => [command.name(), ...command.aliases()].includes(word));
    if (below) {
      line.command = below;
      line.path.push(...left.splice(0, 1));
    } else if (word.startsWith('-'))
      line.rest.push(...left.splice(0, findOption(line.command, word)?.required ? 2 : 1));
    else break;
  }
  line.rest.push(...left);
  return line;
}
