import { z } from 'zod';
import { createPageQuerySchema } from '../common/pagination.js';
import { ignoreReadOnlyFields, slugSchema } from '../common/validation.js';
import {
  CONNECTION_KINDS,
  type ConnectionFields,
  type ConnectionKind,
} from './connection-kinds.js';
import type { ConnectionSummary } from './connection.repository.js';

const readOnlyShape = {
  slug: z.string(),
  secrets: z.array(z.string()).describe('The names of the secret fields that are set'),
  updatedAt: z.iso.datetime(),
};

export const listConnectionsQuerySchema = createPageQuerySchema(slugSchema);

export type ListConnectionsQuery = z.infer<typeof listConnectionsQuerySchema>;
export type ConnectionDto = ConnectionFields & {
  slug: string;
  secrets: string[];
  updatedAt: string;
};

/** @param schemaId The OpenAPI id of the response schema. */
export function createConnectionSchemas(kind: ConnectionKind, schemaId: string) {
  const { schema, secretFields } = CONNECTION_KINDS[kind];
  const readableFields = Object.entries(schema.shape).filter(
    ([name]) => !secretFields.includes(name),
  );
  return {
    responseSchema: z
      .object({ ...Object.fromEntries(readableFields), ...readOnlyShape })
      .meta({ id: schemaId }),
    bodySchema: ignoreReadOnlyFields(readOnlyShape, z.strictObject(schema.shape)).meta({
      id: `${schemaId}Definition`,
    }),
  };
}

export function toConnectionDto({
  slug,
  settings,
  secretNames,
  updatedAt,
}: ConnectionSummary): ConnectionDto {
  return { slug, ...settings, secrets: secretNames, updatedAt: updatedAt.toISOString() };
}
