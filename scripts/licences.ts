import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

async function noticeOf(directory: string): Promise<string> {
  const manifest = await readFile(join(directory, 'package.json'), 'utf8');
  const { name, version, license } = JSON.parse(manifest) as Record<string, string | undefined>;
  const files = (await readdir(directory)).filter((file) => /^(licen[sc]e|notice)/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(join(directory, file), 'utf8')));
  return [`${name} ${version} (${license ?? 'see below'})`, ...texts.map((text) => text.trim())].join('\n\n');
}

/** The licences of the packages that `inputs`, paths below `root`, belong to. Bundles ship without those packages. */
export async function licencesOf(root: string, inputs: string[]): Promise<string> {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = await Promise.all([...packages].sort().map((directory) => noticeOf(join(root, directory))));
  return `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
