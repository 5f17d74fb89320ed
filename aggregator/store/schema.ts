import type { Driver, Query } from './driver.ts';
import { UnusableStore } from './store.ts';

/** Entry N takes format N to N + 1. A released entry is never changed. Both databases run the same statements. */
const MIGRATIONS: string[][] = [
  [
    `CREATE TABLE cniwatch_meta (
      format INTEGER NOT NULL, epoch INTEGER NOT NULL, writer TEXT NOT NULL, writer_started BIGINT NOT NULL)`,
    "INSERT INTO cniwatch_meta VALUES (0, 0, '', 0)",
    `CREATE TABLE cniwatch_incidents (
      id TEXT PRIMARY KEY, merged_into TEXT, resolved_at BIGINT, cause TEXT NOT NULL, rank INTEGER NOT NULL,
      pod_count BIGINT NOT NULL, last_seen BIGINT NOT NULL, nodes TEXT NOT NULL, incident TEXT NOT NULL,
      rest TEXT NOT NULL)`,
    'CREATE INDEX cniwatch_incidents_resolved ON cniwatch_incidents (resolved_at)',
    'CREATE INDEX cniwatch_incidents_merged ON cniwatch_incidents (merged_into)',
    `CREATE TABLE cniwatch_members (
      key TEXT PRIMARY KEY, incident_id TEXT NOT NULL, namespace TEXT, name TEXT NOT NULL, last_seen BIGINT NOT NULL,
      record TEXT NOT NULL)`,
    'CREATE INDEX cniwatch_members_incident ON cniwatch_members (incident_id)',
    'CREATE INDEX cniwatch_members_pod ON cniwatch_members (namespace, name)',
    'CREATE TABLE cniwatch_entries (key TEXT PRIMARY KEY, entry TEXT NOT NULL)',
  ],
];

export const FORMAT_VERSION = MIGRATIONS.length;
export const GROWING_TABLES = ['cniwatch_incidents', 'cniwatch_members', 'cniwatch_entries'];

/** 0 for an empty database. Throws for one that this version must not touch. */
export async function readFormat(driver: Driver, query: Query): Promise<number> {
  if ((await query(driver.sql.findTable, ['cniwatch_meta'])).length === 0) return 0;
  const [meta] = await query<{ format: number }>(`SELECT format FROM cniwatch_meta ${driver.sql.lockRows}`);
  if (!meta) throw new UnusableStore('it is corrupt (it has no format version)');
  if (meta.format > FORMAT_VERSION) {
    throw new UnusableStore(
      `a newer cniwatch wrote it (format ${meta.format}; this version reads up to ${FORMAT_VERSION})`,
    );
  }
  return meta.format;
}

export async function migrate(driver: Driver, query: Query): Promise<void> {
  for (const statement of MIGRATIONS.slice(await readFormat(driver, query)).flat()) await query(statement);
  await query('UPDATE cniwatch_meta SET format = ?', [FORMAT_VERSION]);
}
