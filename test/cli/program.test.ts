import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { splitCommandLine } from '../../cli/command-line.ts';
import { complete } from '../../cli/completion/complete.ts';
import { createProgram } from '../../cli/program.ts';
import { VERSION } from '../../core/version.ts';
import { CNIWATCH, cniwatch } from '../support/cli.ts';
import { tempDir } from '../support/temp.ts';

async function runAs(name: string, ...args: string[]) {
  const link = join(tempDir(), name);
  symlinkSync(CNIWATCH, link);
  return (await promisify(execFile)(process.execPath, [link, ...args])).stdout;
}

test.concurrent.for([
  [['status', '--wiat'], "unknown option '--wiat' (Did you mean --wait?)"],
  [['stauts'], "unknown command 'stauts'"],
  [['nodes', '-o', 'xml'], 'Allowed choices are text, wide, json, yaml'],
  [['status', '--server', 'localhost:9473'], 'Use http://HOST:PORT'],
  [['incidents', '--since', 'yesterday'], 'Use a duration such as 2h'],
  [['incidents', '--node', ''], 'Give a name'],
  [['node'], "give a node's name, or --local"],
  [['node', 'n1', '--host-root', '/host'], '--host-root needs --local'],
  [['pod', 'a/web', '-n', 'b'], 'is not in namespace b'],
  [['silence', 'add', '--for', '1h'], 'say what to silence'],
  [['silence', 'add', '--node', 'n1'], 'a silence needs an end'],
  [['status', '--\x1b[2J'], '--\\u001b[2J'],
  [['status'], 'kubeconfig'],
] as const)('%j is one line and exit status 2', async ([args, reason]) => {
  const { status, stdout, stderr } = await cniwatch([...args]);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(/^error: [^\n]+\n$/);
  expect(stderr).toContain(reason);
});

test.each([
  ['-n pod --context nodes pod web', 'pod', '-n pod --context nodes web'],
  ['--server=x -w silence -o json list', 'silence list', '--server=x -w -o json'],
  ['explain status', 'explain', 'status'],
  ['-- status', '', '-- status'],
])('in "%s" the command is "%s"', (line, path, rest) => {
  const split = splitCommandLine(createProgram(), line.split(' '));
  expect([split.path.join(' '), split.rest.join(' ')]).toEqual([path, rest]);
});

test('every command has a description and examples', () => {
  const helpOf = (command: Command) => {
    let help = '';
    command.configureOutput({ writeOut: (part) => (help += part) }).outputHelp();
    return help;
  };
  const program = createProgram();
  const shown = program
    .createHelp()
    .visibleCommands(program)
    .filter((command) => command.name() !== 'help');
  const lacking = shown.filter((command) => !command.description() || !/^Examples?:/m.test(helpOf(command)));
  expect(shown.length).toBeGreaterThan(10);
  expect(lacking.map((command) => command.name())).toEqual([]);
});

test('as a kubectl plugin, help says so', async () => {
  const help = await runAs('kubectl-cniwatch', '--help');
  expect(help).toMatch(/^Usage: kubectl cniwatch /);
  expect(help).toContain('| kubectl cniwatch explain');
  expect(help).not.toMatch(/^ *cniwatch /m);
});

test('version works with no cluster', async () => {
  const { status, stdout, stderr } = await cniwatch(['version', '-o', 'json']);
  expect([status, JSON.parse(stdout)]).toEqual([0, { client: VERSION }]);
  expect(stderr).toContain("the aggregator's version is unknown");
});

test('a reader that has left is no error', async () => {
  const child = spawn(process.execPath, [CNIWATCH, 'version', '--client']);
  child.stdout.destroy();
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  expect([status, stderr]).toEqual([0, '']);
});

test.each([
  ['no', 'nodes node :4'],
  ['--context prod silence ', 'add list remove help :4'],
  ['incidents --all', '--all --all-namespaces :4'],
  ['nodes -o ', 'text wide json yaml :4'],
  ['nodes --output=y', 'yaml :4'],
  ['completion ', 'bash zsh fish :4'],
  ['completion bash ', ':4'],
  ['status --kubeconfig ', ':0'],
  ['explain ', ':0'],
])('"%s" completes to %s', async (line, expected) => {
  const lines = (await complete(createProgram(), line.split(' '))).trim().split('\n');
  expect(lines.map((candidate) => candidate.split('\t')[0]).join(' ')).toBe(expected);
});

test('kubectl can ask for completions', async () => {
  expect(await runAs('kubectl_complete-cniwatch', 'status', '--wai')).toMatch(/^--wait\t.+\n:4\n$/);
});
