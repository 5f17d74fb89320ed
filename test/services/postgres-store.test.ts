import { afterAll, beforeAll } from 'vitest';
import { postgresDriver } from '../../aggregator/store/postgres.ts';
import { describeStore } from '../aggregator/store/suite.ts';
import { queryPostgres, startPostgres } from '../support/postgres.ts';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres?.close());

describeStore('PostgreSQL', async () => {
  const url = await postgres.createDatabase();
  const sizes = 'SELECT SUM(pg_total_relation_size(relid)) AS bytes FROM pg_stat_user_tables';
  return {
    driver: () => postgresDriver(url),
    bytesOnDisk: async () => Number((await queryPostgres(url, sizes))[0].bytes),
  };
});
