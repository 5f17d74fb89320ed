import { Command } from 'commander';
import { afterEach, expect, test, vi } from 'vitest';
import { allowEnvironment, parseDuration } from '../../cli/options.ts';

afterEach(() => vi.unstubAllEnvs());

function parse(environment: Record<string, string>, ...args: string[]) {
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(`CNIWATCH_${name}`, value);
  const command = new Command()
    .requiredOption('--node-name <name>')
    .option('--hold <duration>', '', parseDuration, 1)
    .option('--lasting-storage')
    .option('--no-kubernetes');
  return allowEnvironment(command).exitOverride().parse(args, { from: 'user' }).opts();
}

test('each kind of flag can come from the environment', () => {
  const options = parse({ NODE_NAME: 'n1', HOLD: '2s', LASTING_STORAGE: 'true', NO_KUBERNETES: '1' });
  expect(options).toEqual({ nodeName: 'n1', hold: 2000, lastingStorage: true, kubernetes: false });
});

test('the command line wins, and an empty value or a false switch is unset', () => {
  const options = parse({ NODE_NAME: 'n1', HOLD: '', LASTING_STORAGE: 'false', NO_KUBERNETES: '0' }, '--node-name=n2');
  expect(options).toEqual({ nodeName: 'n2', hold: 1, kubernetes: true });
});
