import type { LiveIncident, State } from './state.ts';

/**
 * Keeps a result that depends only on an incident's nodes and findings until those change,
 * so that one more failure does not cost a walk over a thousand nodes. Callers must not change what they get.
 */
export function byNodes<T>(
  compute: (incident: LiveIncident, state: State) => T,
): (state: State, incident: LiveIncident) => T {
  const known = new WeakMap<LiveIncident, { version: number; result: T }>();
  return (state, incident) => {
    // Both only rise, so their sum changes whenever one does.
    const version = state.clusterVersion + incident.nodesVersion;
    const last = known.get(incident);
    if (last?.version === version) return last.result;
    const result = compute(incident, state);
    known.set(incident, { version, result });
    return result;
  };
}

/** The same for a result about the whole cluster, which holds for as long as `versionOf` gives the same. */
export function byVersion<T>(
  versionOf: (state: State) => number | string,
  compute: (state: State) => T,
): (state: State) => T {
  const known = new WeakMap<State, { version: number | string; result: T }>();
  return (state) => {
    const [last, version] = [known.get(state), versionOf(state)];
    if (last?.version === version) return last.result;
    const result = compute(state);
    known.set(state, { version, result });
    return result;
  };
}
