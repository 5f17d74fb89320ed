import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';

export async function writeArchive(
  files: Iterable<[string, string]>,
  time: Date,
  destination: Writable,
): Promise<void> {
  const archive = pack();
  for (const [name, text] of files) archive.entry({ name, mtime: time, mode: 0o600 }, text);
  archive.finalize();
  await pipeline(Readable.from(archive), createGzip(), destination);
}
