import type { Failure } from '../model/failure.ts';

const SAME_MOMENT_MS = 500;

const unquoted = (text: string): string => text.replaceAll('\\', '');

function isSameOccasion(first: Failure, next: Failure): boolean {
  if (first.source !== 'kubelet-log' || next.source !== 'kubelet-log') return false;
  if (first.time === null || next.time === null) return false;
  return (
    first.node === next.node && first.operation === next.operation && Math.abs(next.time - first.time) < SAME_MOMENT_MS
  );
}

function mayBeSamePod({ pod: known, message, sandboxId }: Failure, { pod }: Failure): boolean {
  // Sandboxes that fail together with the same words, as on a timeout, must not be given each other's pods.
  if (known === null) return sandboxId === null || message.includes(sandboxId);
  return known.name === pod?.name && known.namespace === pod.namespace;
}

/**
 * Kubelet logs one error four times in a row, each time knowing more about the pod.
 * Gives the two lines as one failure if that is what they are, which spares correlation most of a long log.
 */
export function mergeRestatement(first: Failure, next: Failure): Failure | null {
  if (!next.pod?.name || !isSameOccasion(first, next) || !mayBeSamePod(first, next)) return null;
  if (first.message !== next.message && !unquoted(next.message).includes(unquoted(first.message))) return null;
  const pod = { ...next.pod, uid: next.pod.uid ?? first.pod?.uid ?? null };
  return { ...first, pod, sandboxId: first.sandboxId ?? next.sandboxId };
}
