import type { LiveHub } from '../live-hub.ts';
import { JsonText } from './route.ts';

const LARGE_REPLY = 256 * 1024;
const LARGE_REPLY_AGE_MS = 500;

/**
 * Serialises an answer once for each state of the hub. In a large, failing cluster the state never rests,
 * so a large answer is also reused for half a second.
 */
export function cached(hub: LiveHub, answer: () => unknown): () => JsonText {
  let last: { revision: number; madeAt: number; reply: JsonText } | undefined;
  return () => {
    if (last?.revision === hub.revision) return last.reply;
    const isLarge = last !== undefined && last.reply.text.length > LARGE_REPLY;
    if (last && isLarge && performance.now() - last.madeAt < LARGE_REPLY_AGE_MS) return last.reply;
    last = { revision: hub.revision, reply: new JsonText(JSON.stringify(answer())), madeAt: performance.now() };
    return last.reply;
  };
}
