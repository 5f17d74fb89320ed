import type { LiveHub } from '../live-hub.ts';
import { JsonText } from './route.ts';

const LARGE_REPLY = 256 * 1024;
const LARGE_REPLY_AGE_MS = 500;

/**
 * Serialises an answer once for each state of the hub. In a large, failing cluster the state never rests,
 * so a large answer is also reused for half a second.
 */
export function cached(hub: Pick<LiveHub, 'revision' | 'news' | 'reminders'>, answer: () => unknown): () => JsonText {
  let last: { revision: number; news: number; madeAt: number; reply: JsonText } | undefined;
  return () => {
    if (last?.revision === hub.revision) return last.reply;
    if (last && last.reply.bytes.length > LARGE_REPLY && performance.now() - last.madeAt < LARGE_REPLY_AGE_MS) {
      if (last.news !== hub.news) hub.reminders++;
      return last.reply;
    }
    const { revision, news } = hub;
    last = { revision, news, reply: new JsonText(answer()), madeAt: performance.now() };
    return last.reply;
  };
}
