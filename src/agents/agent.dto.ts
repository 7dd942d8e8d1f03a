import { z } from 'zod';
import { createPageQuerySchema } from '../common/pagination.js';
import { ignoreReadOnlyFields, slugSchema, storableTextSchema } from '../common/validation.js';
import { createDefinitionSchema, definitionSchema } from './agent-definition.js';
import { getAgentUrl } from './agent-url.js';
import { HEALTH_STATES, type RemoteEntity } from './remotes/remote.entity.js';
import type { RegisteredAgent, Revision } from './revision.js';

const codeDigestSchema = z
  .string()
  .optional()
  .describe("The SHA-256 digest of a module agent's stored code");

const readOnlySchema = z.object({
  slug: z.string(),
  revision: z.int(),
  codeDigest: codeDigestSchema,
  url: z.string().describe("The base URL of the agent's A2A endpoints"),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
  imported: z
    .looseObject({})
    .optional()
    .describe("A remote agent's raw card, the parsed values, and the assumptions of the import"),
  status: z
    .object({
      health: z.enum(HEALTH_STATES),
      lastError: z.string().optional(),
      checkedAt: z.iso.datetime(),
      hasCredentials: z.boolean(),
    })
    .optional()
    .describe("The result of a remote agent's last health check"),
});

export const agentSchema = createDefinitionSchema({
  ...readOnlySchema.shape,
  enabled: z.boolean(),
}).meta({ id: 'Agent' });

export const agentBodySchema = ignoreReadOnlyFields(
  readOnlySchema.shape,
  createDefinitionSchema({
    enabled: z.boolean().optional().describe('Unchanged if omitted'),
  }),
).meta({ id: 'AgentDefinition' });

export const revisionSchema = z
  .object({
    revision: z.int(),
    codeDigest: codeDigestSchema,
    createdAt: z.iso.datetime(),
    definition: definitionSchema,
  })
  .meta({ id: 'AgentRevision' });

export const listAgentsQuerySchema = createPageQuerySchema(slugSchema).extend({
  q: storableTextSchema
    .max(1000)
    .optional()
    .describe('A substring of the slug, or words of the card'),
});

export const listRevisionsQuerySchema = createPageQuerySchema(z.int32());

export const putAgentQuerySchema = z.strictObject({
  dryRun: z.stringbool().optional().describe('Validate and import the agent, but store nothing'),
});

export type AgentBodyDto = z.output<typeof agentBodySchema>;
export type ListAgentsQuery = z.output<typeof listAgentsQuerySchema>;
export type ListRevisionsQuery = z.output<typeof listRevisionsQuerySchema>;
export type PutAgentQuery = z.output<typeof putAgentQuerySchema>;
export type AgentDto = z.output<typeof agentSchema>;
export type RevisionDto = z.output<typeof revisionSchema>;

export function toAgentDto(
  agent: RegisteredAgent,
  remote: RemoteEntity | undefined,
  publicUrl: string,
): AgentDto {
  const { slug, enabled, revision } = agent;
  return {
    slug,
    url: getAgentUrl(publicUrl, slug),
    enabled,
    revision: revision.number,
    codeDigest: revision.codeDigest ?? undefined,
    ...revision.definition,
    createdAt: agent.createdAt.toISOString(),
    updatedAt: revision.createdAt.toISOString(),
    imported: revision.imported ? { ...revision.imported } : undefined,
    status: remote && {
      health: remote.health,
      lastError: remote.lastError ?? undefined,
      checkedAt: remote.checkedAt.toISOString(),
      hasCredentials: remote.credentials !== null,
    },
  };
}

export function toRevisionDto({
  number,
  codeDigest,
  createdAt,
  definition,
}: Revision): RevisionDto {
  return {
    revision: number,
    codeDigest: codeDigest ?? undefined,
    createdAt: createdAt.toISOString(),
    definition,
  };
}
