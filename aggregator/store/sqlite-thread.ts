// One SQLite connection on a thread of its own, so that no write, fsync or checkpoint holds up agents or the API.
import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';
import { errorText } from '../../core/text.ts';
import type { Value } from './driver.ts';

export type ThreadRequest = { sql: string; parameters: Value[] } | 'close';
export type ThreadReply = { rows: unknown[] } | { error: string; unusable: boolean };

/** What node:sqlite and better-sqlite3 have in common. */
interface Database {
  prepare(sql: string): {
    all(...parameters: Value[]): unknown[];
    run(...parameters: Value[]): unknown;
    reader?: boolean;
  };
  exec(sql: string): unknown;
  close(): unknown;
}
type DatabaseClass = new (file: string) => Database;

const NO_SQLITE = 'this Node.js has no built-in SQLite, and the package better-sqlite3 cannot be loaded';
const DAMAGED = /not a database|malformed/;

function connect(file: string): Database {
  // Keeps node:sqlite's "experimental" notice out of the log; it concerns this thread only.
  process.removeAllListeners('warning');
  const builtIn = process.getBuiltinModule('node:sqlite') as { DatabaseSync: DatabaseClass } | undefined;
  if (builtIn) return new builtIn.DatabaseSync(file);
  let Native: DatabaseClass;
  try {
    Native = createRequire(__filename)('better-sqlite3') as DatabaseClass;
    // Its native part is loaded only by the first connection.
    new Native(':memory:').close();
  } catch (error) {
    const [reason] = errorText(error).split('\n');
    throw new Error(`${NO_SQLITE} (${reason}); install it, use Node.js 22.13 or later, or give --database-url`);
  }
  return new Native(file);
}

let database: Database | undefined;

const MAX_STATEMENTS = 50;
const statements = new Map<string, ReturnType<Database['prepare']>>();

/** Keeps the latest used, since a statement for hundreds of rows is slow to prepare and large until it is collected. */
function prepared(connection: Database, sql: string): ReturnType<Database['prepare']> {
  // A pragma may act while it is prepared.
  if (sql.startsWith('PRAGMA')) return connection.prepare(sql);
  const statement = statements.get(sql) ?? connection.prepare(sql);
  statements.delete(sql);
  statements.set(sql, statement);
  const [oldest = ''] = statements.keys();
  if (statements.size > MAX_STATEMENTS) statements.delete(oldest);
  return statement;
}

function execute(sql: string, parameters: Value[]): unknown[] {
  if (!database) {
    database = connect(workerData as string);
    database.exec('PRAGMA busy_timeout = 10000; PRAGMA temp_store = MEMORY');
  }
  // It frees one page for each step, and only `exec` steps to the end.
  if (sql.startsWith('PRAGMA incremental_vacuum')) {
    database.exec(sql);
    return [];
  }
  const statement = prepared(database, sql);
  if (statement.reader !== false) return statement.all(...parameters);
  statement.run(...parameters);
  return [];
}

function answer(sql: string, parameters: Value[]): ThreadReply {
  try {
    return { rows: execute(sql, parameters) };
  } catch (thrown) {
    const error = errorText(thrown);
    return { error, unusable: error.startsWith(NO_SQLITE) || DAMAGED.test(error) };
  }
}

parentPort?.on('message', (request: ThreadRequest) => {
  if (request !== 'close') {
    parentPort?.postMessage(answer(request.sql, request.parameters));
    return;
  }
  database?.close();
  parentPort?.close();
});
