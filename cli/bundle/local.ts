import { logLocation } from '../../agent/collect/layout.ts';
import { openHostRoot } from '../../agent/host-root.ts';
import { Redactor } from '../../agent/log/known-secrets.ts';
import type { LocalOptions } from '../commands/nodes.ts';
import { type Contents, pathPart } from './contents.ts';
import { recentFailureLines } from './kubelet-log.ts';

export async function addLocalData(contents: Contents, options: LocalOptions & { kubeletLog?: string }): Promise<void> {
  const node = await (await import('../local/run.ts')).inspectLocal(options);
  contents.addJson(`nodes/${pathPart(node.name)}.json`, node);
  for (const { source, reason } of node.unknown) contents.miss(`the source ${source}`, reason);

  const { hostRoot = '/', kubeletLog } = options;
  const host = openHostRoot(hostRoot);
  const location = kubeletLog ? { file: kubeletLog } : logLocation(host, { ...options, hostRoot });
  const lines = await contents.attempt("kubelet's log", () => recentFailureLines(host, location));
  const { redact } = new Redactor(host, () => node.facts);
  const text = lines?.map((line) => `${line}\n`).join('');
  if (text !== undefined) contents.addText(`logs/${pathPart(node.name)}/kubelet.log`, redact(text));
}
