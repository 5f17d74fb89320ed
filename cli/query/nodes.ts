import type { NodeDetail, NodeSummary } from '../../core/model/api.ts';
import type { QueryOptions } from '../commands/query-options.ts';
import { nodeGist, renderNodeNews, renderNodes } from '../render/nodes.ts';
import { hasFault, nodeAnswer } from '../render/print.ts';
import { someOf } from '../render/words.ts';
import { runQuery } from './query.ts';

export function showNodes(options: QueryOptions): Promise<void> {
  return runQuery<NodeSummary[]>(options, {
    ask: (api) => api.nodes(),
    answer(nodes) {
      const unknown = nodes.filter(({ readiness }) => readiness === 'unknown').map(({ name }) => name);
      return {
        data: { nodes },
        render: (view) => renderNodes(view, nodes),
        empty: nodes.length ? undefined : 'No nodes: no agent has connected yet.',
        notes: unknown.length ? [`unknown, and so not shown to be healthy: ${someOf(unknown, 5)}`] : [],
        wrong: nodes.some(hasFault),
      };
    },
    gist: (nodes) => nodes.map(nodeGist),
    news: renderNodeNews,
  });
}

export function showNode(name: string, options: QueryOptions): Promise<void> {
  return runQuery<NodeDetail>(options, {
    ask: (api) => api.node(name),
    answer: nodeAnswer,
    gist: (node) => [nodeGist(node), node.facts.cni],
  });
}
