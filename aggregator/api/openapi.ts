import { toJsonSchema, toJsonSchemaDefs } from '@valibot/to-json-schema';
import type * as v from 'valibot';
import {
  ApiErrorSchema,
  NodeDetailSchema,
  NodeSummarySchema,
  PodAnswerSchema,
  SilenceSchema,
  StatusSchema,
} from '../../core/model/api.ts';
import { IncidentDetailSchema, IncidentSchema } from '../../core/model/incident.ts';
import { VERSION } from '../../core/version.ts';
import { API_PREFIX, type Route } from './route.ts';

const NAMED: Record<string, v.GenericSchema> = {
  Error: ApiErrorSchema,
  Incident: IncidentSchema,
  IncidentDetail: IncidentDetailSchema,
  NodeDetail: NodeDetailSchema,
  NodeSummary: NodeSummarySchema,
  PodAnswer: PodAnswerSchema,
  Silence: SilenceSchema,
  Status: StatusSchema,
};

const reference = (name: string): string => `#/components/schemas/${name}`;

const CONVERSION = {
  target: 'draft-2020-12',
  typeMode: 'input',
  overrideRef: ({ referenceId }: { referenceId: string }) => reference(referenceId),
} as const;

function convert(schema: v.GenericSchema): object {
  const { $schema, $defs, ...converted } = toJsonSchema(schema, { ...CONVERSION, definitions: NAMED });
  return converted;
}

const json = (schema: v.GenericSchema): object => ({ 'application/json': { schema: convert(schema) } });

const parameters = (place: 'path' | 'query', fields?: { entries: v.ObjectEntries }): object[] =>
  Object.entries(fields?.entries ?? {}).map(([name, schema]) => ({
    name,
    in: place,
    required: schema.type !== 'optional',
    schema: convert(schema),
  }));

const operation = (route: Route): object => ({
  operationId: route.id,
  summary: route.summary,
  parameters: [...parameters('path', route.params), ...parameters('query', route.query)],
  ...(route.body && { requestBody: { required: true, content: json(route.body) } }),
  responses: {
    [route.status ?? 200]: { description: 'Success', content: json(route.reply) },
    default: { description: 'A refusal, with its reason in one line', content: json(ApiErrorSchema) },
  },
});

const CHANGES = {
  operationId: 'followChanges',
  summary: 'Server-sent events: `change`, at most twice a second, when it is worth asking again',
  responses: { 200: { description: 'An endless stream', content: { 'text/event-stream': {} } } },
};

export function describeApi(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = { [`${API_PREFIX}/changes`]: { get: CHANGES } };
  for (const route of routes) {
    const path = (paths[API_PREFIX + route.path.replace(/:(\w+)/g, '{$1}')] ??= {});
    path[route.method.toLowerCase()] = operation(route);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'cniwatch', version: VERSION, license: { name: 'Apache-2.0', identifier: 'Apache-2.0' } },
    security: [{ bearer: [] }, { header: [] }],
    paths,
    components: {
      schemas: toJsonSchemaDefs(NAMED, CONVERSION),
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer' },
        header: { type: 'apiKey', in: 'header', name: 'X-Cniwatch-Token' },
      },
    },
  };
}
