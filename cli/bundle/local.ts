import { logLocation } from '../../agent/collect/layout.ts';
import { openHostRoot } from '../../agent/host-root.ts';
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
  if (lines) contents.addText(`logs/${pathPart(node.name)}/kubelet.log`, lines.map((line) => `${line}\n`).join(''));
}
