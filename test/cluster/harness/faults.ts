import { expect } from 'vitest';
import { ask, incidentById, openIncidents, soon } from './ask.ts';
import { cniwatch } from './control-plane.ts';
import { nodes, type ClusterNode } from './node.ts';
import { aggregatorNode } from './release.ts';

/** The aggregator's node comes first, so that a test can leave the CLI's route to it alone. */
export async function nodesByRole() {
  const home = await aggregatorNode();
  return [home, ...nodes.filter((node) => node !== home)];
}

interface Fault {
  cause: string;
  /** The file or device that the answer must name. */
  names: string;
  /** The pods that are stuck. */
  pods?: string[];
}

/** Waits until the fault is the node's one open incident, confirmed, and checks what `node` and `incidents` print. */
export async function expectFault(node: ClusterNode, { cause, names, pods = [] }: Fault) {
  const incident = await soon(async () => {
    const incidents = await openIncidents(node);
    expect(incidents).toMatchObject([{ cause, confidence: 'confirmed', nodes: [node.name], stuckPods: pods.length }]);
    expect(incidents[0].pods.map(({ name }) => name)).toEqual(expect.arrayContaining(pods));
    expect(incidents[0].evidence).toContainEqual({ source: 'node', text: expect.stringContaining(names) });
    return incidents[0];
  });
  for (const question of [
    ['incidents', incident.id],
    ['node', node.name],
  ]) {
    const answer = await cniwatch(question);
    expect(answer).toMatchObject({ status: 1, stdout: expect.stringContaining(names) });
  }
  return incident;
}

export async function expectCleared(node: ClusterNode, { id }: { id: string }) {
  await soon(async () => expect((await incidentById(id)).state).toBe('resolved'));
  await soon(async () => expect(await ask('node', node.name)).toMatchObject({ readiness: 'ready', incidents: [] }));
}

/** The one command of an incident's remedy that runs `program`. */
export function remedyCommand({ remedy }: { remedy: { command?: string }[] }, program: string) {
  const commands = remedy.flatMap(({ command }) => (command?.split(' ').includes(program) ? [command] : []));
  expect(commands).toHaveLength(1);
  return commands[0];
}
