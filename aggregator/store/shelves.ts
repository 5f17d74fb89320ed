import type { Shelf } from '../hub.ts';
import type { Entry } from './store.ts';

interface Contents {
  values: Map<string, unknown>;
  dirty: Set<string>;
}

/** All shelves in memory, and which of their keys the store lacks. */
export class Shelves {
  private readonly shelves = new Map<string, Contents>();

  private contents(name: string): Contents {
    const contents = this.shelves.get(name) ?? { values: new Map(), dirty: new Set() };
    this.shelves.set(name, contents);
    return contents;
  }

  shelf<T>(name: string): Shelf<T> {
    const { values, dirty } = this.contents(name) as Contents & { values: Map<string, T> };
    const typed: Map<string, T> = values;
    return {
      get: (key) => typed.get(key),
      entries: () => typed.entries(),
      set(key, value) {
        values.set(key, value);
        dirty.add(key);
      },
      delete(key) {
        if (values.delete(key)) dirty.add(key);
      },
    };
  }

  /** What was changed here before a late store could be read is newer, and stays. */
  load(entries: Entry[]): void {
    for (const { shelf, key, value } of entries) {
      const { values, dirty } = this.contents(shelf);
      if (!dirty.has(key)) values.set(key, value);
    }
  }

  /** Copies, since an owner may change a value in place while the commit runs. */
  take(): Entry[] {
    const entries: Entry[] = [];
    for (const [shelf, { values, dirty }] of this.shelves) {
      for (const key of dirty) entries.push({ shelf, key, value: values.get(key) });
      dirty.clear();
    }
    return structuredClone(entries);
  }

  putBack(failed: Entry[]): void {
    for (const { shelf, key } of failed) this.contents(shelf).dirty.add(key);
  }
}
