import { join, resolve } from 'node:path';
import { createSqlStore } from './sql-store.ts';
import { sqliteDriver } from './sqlite.ts';
import type { Store } from './store.ts';

export const DATABASE_FILE = 'cniwatch.db';

export interface StoreOptions {
  dataDir: string;
  databaseUrl?: string;
  /** The directory of the built bundles. */
  dist: string;
}

/** Connects to nothing yet, so it works while the database is down. */
export async function createStore({ dataDir, databaseUrl, dist }: StoreOptions): Promise<Store> {
  if (databaseUrl) return createSqlStore((await import('./postgres.ts')).postgresDriver(databaseUrl.trim()));
  return createSqlStore(
    sqliteDriver({ file: resolve(dataDir, DATABASE_FILE), threadScript: join(dist, 'sqlite.cjs') }),
  );
}
