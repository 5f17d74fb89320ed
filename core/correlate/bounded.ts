/** Appends, and gives back the oldest item if the list is then over its limit. */
export function pushBounded<T>(list: T[], item: T, limit: number): T | undefined {
  list.push(item);
  return list.length > limit ? list.shift() : undefined;
}

export function take<T>(items: Iterable<T>, limit: number, wanted: (item: T) => boolean = () => true): T[] {
  const taken: T[] = [];
  for (const item of items) {
    if (taken.length === limit) break;
    if (wanted(item)) taken.push(item);
  }
  return taken;
}

/** Takes the first items out of the set. */
export function drain<T>(items: Set<T>, limit: number): T[] {
  const taken = take(items, limit);
  if (taken.length === items.size) items.clear();
  else for (const item of taken) items.delete(item);
  return taken;
}
