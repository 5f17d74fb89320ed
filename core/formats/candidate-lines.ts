import { detach } from '../text.ts';
import { FAILURE_PHRASES } from './kubelet-messages.ts';
import { createPhraseSearch, type PhraseSearch } from './phrase-search.ts';

let findFailure: PhraseSearch | undefined;

/**
 * The lines of `chunk` that may tell of a failure, and every line while `reader.pending`, without splitting the rest.
 * `chunk` holds whole lines. Feed each line to the reader before asking for the next.
 */
export function* candidateLines(chunk: string, reader: { readonly pending: boolean }): Generator<string> {
  findFailure ??= createPhraseSearch(FAILURE_PHRASES);
  let start = 0;
  while (start < chunk.length) {
    if (!reader.pending) {
      const found = findFailure(chunk, start);
      if (found === -1) return;
      start = chunk.lastIndexOf('\n', found) + 1;
    }
    const newline = chunk.indexOf('\n', start);
    const end = newline === -1 ? chunk.length : newline;
    yield detach(chunk.slice(start, end));
    start = end + 1;
  }
}
