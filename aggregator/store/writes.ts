import type { Changes } from '../../core/model/records.ts';
import { placeholders, type Query } from './driver.ts';
import { ENTRIES, entryKey, INCIDENTS, MEMBERS, searchKey, type Table } from './rows.ts';
import type { Entry } from './store.ts';

const DELETE_SLICE = 500;

export function* slices<T>(items: T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Each slice is serialised only when its turn comes, and the event loop runs while the database has it. */
async function upsert<T>(query: Query, table: Table<T>, items: T[]): Promise<void> {
  const [key, ...others] = table.columns;
  const tuple = `(${placeholders(table.columns.length)})`;
  const updates = others.map((column) => `${column} = excluded.${column}`).join(',');
  for (const slice of slices(items, table.slice)) {
    // PostgreSQL refuses a statement that sets one row twice.
    const rows = [...new Map(slice.map((item) => table.row(item)).map((row) => [row[0], row])).values()];
    await query(
      `INSERT INTO ${table.name} (${table.columns.join(',')}) VALUES ${rows.map(() => tuple).join(',')}
        ON CONFLICT (${key}) DO UPDATE SET ${updates}`,
      rows.flat(),
    );
  }
}

export async function deleteWhere(query: Query, table: string, column: string, keys: string[]): Promise<void> {
  for (const slice of slices(keys, DELETE_SLICE)) {
    await query(`DELETE FROM ${table} WHERE ${column} IN (${placeholders(slice.length)})`, slice);
  }
}

export async function writeChanges(query: Query, changes: Changes, entries: Entry[]): Promise<void> {
  const removedEntries = entries.filter(({ value }) => value === undefined);
  const keptEntries = entries.filter(({ value }) => value !== undefined);
  await deleteWhere(query, MEMBERS.name, 'key', changes.removedMembers.map(searchKey));
  await deleteWhere(query, ENTRIES.name, 'key', removedEntries.map(entryKey));
  await upsert(query, INCIDENTS, changes.incidents);
  await upsert(query, MEMBERS, changes.members);
  await upsert(query, ENTRIES, keptEntries);
}
