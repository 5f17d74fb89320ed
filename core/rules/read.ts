import * as v from 'valibot';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import { errorText } from '../text.ts';
import { FileSchema, MAX_FILE_LENGTH, type RuleEntry } from './schema.ts';

export type Path = Array<string | number>;

/** Throws an error that names the line of the key or entry at `path`. */
export type Refuse = (path: Path, problem: string) => never;

/** Where `path` starts in the text, or else where the nearest thing around it does. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}

function contentsOf(document: Document, fileName: string): unknown {
  try {
    return document.toJS();
  } catch (error) {
    throw new Error(`${fileName}: ${errorText(error)}`);
  }
}

/** The entries of a rules file, checked for their shape. Each comes with a way to refuse it for what it says. */
export function readEntries(yamlText: string, fileName: string): Array<{ entry: RuleEntry; refuse: Refuse }> {
  if (yamlText.length > MAX_FILE_LENGTH) throw new Error(`${fileName}: a rules file may be at most 1 MiB`);
  const lineCounter = new LineCounter();
  const document = parseDocument(yamlText, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const errorAt = (offset: number, problem: string): Error =>
    new Error(`${fileName}, line ${lineCounter.linePos(offset).line}: ${problem.replace(/\s+/g, ' ')}`);

  const [syntax] = document.errors;
  if (syntax?.code === 'BAD_DQ_ESCAPE')
    throw errorAt(syntax.pos[0], `${syntax.message}; put a pattern in single quotes`);
  if (syntax?.code === 'MULTIPLE_DOCS') throw errorAt(syntax.pos[0], 'a rules file holds one YAML document');
  if (syntax) throw errorAt(syntax.pos[0], syntax.message);

  const contents = contentsOf(document, fileName) ?? [];
  const bareList = Array.isArray(contents);
  const refuse: Refuse = (path, problem) => {
    const key = path.at(-1);
    const subject = typeof key === 'string' ? `"${key}"` : key === undefined ? 'the file' : 'this entry';
    throw errorAt(offsetOf(document, bareList ? path.slice(1) : path), `${subject} ${problem}`);
  };

  const result = v.safeParse(FileSchema, bareList ? { rules: contents } : contents);
  if (!result.success) {
    const [{ path = [], message }] = result.issues;
    return refuse(
      path.map(({ key }) => (typeof key === 'number' ? key : String(key))),
      message,
    );
  }
  return (result.output.rules ?? []).map((entry, index) => ({
    entry,
    refuse: (path, problem) => refuse(['rules', index, ...path], problem),
  }));
}
