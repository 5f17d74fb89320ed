import type { Input } from '../core/model/input.ts';
import { objectToInputs } from '../core/objects/index.ts';
import { readFields, readName } from '../core/objects/read.ts';
import type { Collection } from './collections.ts';

interface Known {
  uid: string | null;
  /** The list during or after which it was last seen. */
  round: number;
}

/** Passes objects on as inputs, and remembers just enough of them to tell what a later list lacks. */
export class Inventory {
  /** By `namespace/name`. */
  private readonly known = new Map<string, Known>();
  private round = 0;

  constructor(
    readonly collection: Collection,
    private readonly emit: (input: Input) => void,
  ) {}

  put(object: unknown): void {
    const identity = this.identify(object);
    if (identity) {
      const earlier = this.known.get(identity.key);
      // A StatefulSet's pod comes back under its old name.
      if (earlier && earlier.uid !== identity.uid) this.forget(identity.key, earlier.uid);
      this.known.set(identity.key, { uid: identity.uid, round: this.round });
    }
    for (const input of objectToInputs(object, this.collection.kind)) this.emit(input);
  }

  remove(object: unknown): void {
    const identity = this.identify(object);
    if (identity) this.forget(identity.key, identity.uid);
  }

  beginList(): void {
    this.round += 1;
  }

  endList(): void {
    for (const [key, { uid, round }] of this.known) if (round !== this.round) this.forget(key, uid);
  }

  /** Null for events, whose expiry means nothing. */
  private identify(object: unknown): { key: string; uid: string | null } | null {
    if (this.collection.resource === 'events') return null;
    const { namespace, name, uid } = readFields(readFields(object).metadata);
    return readName(name) === null
      ? null
      : { key: [readName(namespace), readName(name)].join('/'), uid: readName(uid) };
  }

  private forget(key: string, uid: string | null): void {
    this.known.delete(key);
    const [namespace = '', name = ''] = key.split('/');
    if (this.collection.resource === 'pods') this.emit({ kind: 'pod-deleted', pod: { namespace, name, uid } });
    else if (this.collection.resource === 'nodes') this.emit({ kind: 'node-deleted', name });
    else this.emit({ kind: 'attachment-deleted', namespace, name });
  }
}
