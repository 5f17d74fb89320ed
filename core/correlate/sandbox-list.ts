import type { Sandbox, Source } from '../model/facts.ts';

/** One string until it is read. A healthy node's list seldom is, and as objects each entry is five to the collector. */
function packed(sandboxes: Sandbox[]): Source<Sandbox[]> {
  let held: string | Sandbox[] = JSON.stringify(sandboxes);
  return {
    status: 'ok',
    get data(): Sandbox[] {
      if (typeof held === 'string') held = JSON.parse(held) as Sandbox[];
      return held;
    },
  };
}

/** Each report lists all sandboxes again. With the older copy of each kept, the new one dies young. */
function keepKnown(before: Sandbox[], after: Sandbox[]): Source<Sandbox[]> {
  const known = new Map(before.map((sandbox) => [sandbox.id, sandbox]));
  const data = after.map(({ id, namespace, name, uid, ready, createdAt }) => {
    const old = known.get(id);
    const isSame = old?.ready === ready && old.createdAt === createdAt && old.uid === uid && old.name === name;
    return isSame && old.namespace === namespace ? old : { id, namespace, name, uid, ready, createdAt };
  });
  return { status: 'ok', data };
}

/** The form in which a node keeps a reported list. `inUse` is the last one, if stuck pods are being checked against it. */
export function holdSandboxes(reported: Sandbox[], inUse: Sandbox[] | null): Source<Sandbox[]> {
  return inUse ? keepKnown(inUse, reported) : packed(reported);
}
