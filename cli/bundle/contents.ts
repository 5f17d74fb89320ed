import { redactText } from '../../core/redact.ts';
import { errorText } from '../../core/text.ts';

/** Only the values: the keys are cniwatch's own, and one that is merely called `key` must survive. */
const redactStrings = (_key: string, value: unknown): unknown =>
  typeof value === 'string' ? redactText(value) : value;

export const redactedJson = (value: unknown, indent?: number): string => JSON.stringify(value, redactStrings, indent);

/** A name from a cluster, as one harmless part of a path. */
export const pathPart = (name: string): string =>
  name.replace(/^\.|[^\w.-]/g, (odd) => `%${odd.charCodeAt(0).toString(16)}`);

/** What goes into a bundle, and what could not. All text passes redaction on its way in. */
export class Contents {
  readonly files = new Map<string, string>();
  readonly unread: Array<{ what: string; reason: string }> = [];

  addJson(path: string, value: unknown): void {
    this.files.set(path, `${redactedJson(value, 2)}\n`);
  }

  addJsonLines(path: string, values: readonly unknown[]): void {
    this.files.set(path, values.map((value) => `${redactedJson(value)}\n`).join(''));
  }

  addText(path: string, text: string): void {
    this.files.set(path, redactText(text));
  }

  miss(what: string, reason: string): void {
    this.unread.push({ what, reason });
  }

  /** A bundle is wanted most when things fail, so one failure does not end it. */
  async attempt<T>(what: string, read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      this.miss(what, errorText(error));
      return undefined;
    }
  }
}
