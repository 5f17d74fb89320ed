import * as v from 'valibot';
import { shorten } from '../../core/text.ts';

export const API_PREFIX = '/api/v1';

/** A refusal with its HTTP status; the message is the reply's one line. */
export class ApiError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** Names a caller's text in a message, inert and of bounded length. */
export const quoted = (text: string): string => JSON.stringify(shorten(text, 260));

/** A reply that is already serialised. */
export class JsonText {
  readonly bytes: Buffer;

  constructor(json: string) {
    this.bytes = Buffer.from(json);
  }
}

type Fields<T> = v.GenericSchema<unknown, T> & { entries: v.ObjectEntries };

interface RouteSpec<Params, Query, Body, Reply> {
  id: string;
  method: 'GET' | 'POST' | 'DELETE';
  /** Below the prefix, with `:name` for each parameter. */
  path: string;
  summary: string;
  params?: Fields<Params>;
  query?: Fields<Query>;
  body?: v.GenericSchema<unknown, Body>;
  /** Of success; 200 unless given. */
  status?: number;
  reply: v.GenericSchema<unknown, Reply>;
  handle(request: { params: Params; query: Query; body: Body }): NoInfer<Reply | JsonText | Promise<Reply>>;
}

/** One description serves the router, the validation and the OpenAPI document. */
export type Route = RouteSpec<unknown, unknown, unknown, unknown>;

function describeIssue(issue: v.BaseIssue<unknown>, part: string): string {
  const field = v.getDotPath(issue);
  if (field === null) return issue.kind === 'schema' ? `the ${part} must be a JSON object` : issue.message;
  if (issue.expected === 'never') return `unknown ${part} field ${quoted(field)}`;
  if (issue.input === undefined) return `${field} is required`;
  return `${field}: ${shorten(issue.message, 200).replace(/\p{Cc}/gu, ' ')}`;
}

function parse<T>(schema: v.GenericSchema<unknown, T> | undefined, input: unknown, part: string): T {
  if (!schema) return undefined as T;
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (!result.success) throw new ApiError(400, describeIssue(result.issues[0], part));
  return result.output;
}

export function route<Params, Query, Body, Reply>(spec: RouteSpec<Params, Query, Body, Reply>): Route {
  return {
    ...spec,
    handle: ({ params, query, body }) =>
      spec.handle({
        params: parse(spec.params, params, 'path'),
        query: parse(spec.query, query, 'query'),
        body: parse(spec.body, body, 'body'),
      }),
  };
}
