import { dirname, join } from 'node:path';
import { sqliteDriver } from '../../aggregator/store/sqlite.ts';
import { CNIWATCH } from './cli.ts';

export const testSqliteDriver = (file: string) =>
  sqliteDriver({ file, threadScript: join(dirname(CNIWATCH), 'sqlite.cjs') });
