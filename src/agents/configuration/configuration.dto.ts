import { z } from 'zod';
import { slugSchema } from '../../common/validation.js';
import { CONNECTION_KINDS } from '../../connections/connection-kinds.js';
import { agentBodySchema } from '../agent.dto.js';

/** The schema accepts null, which is what an empty section of a YAML file parses to. */
const createSectionSchema = <T extends z.ZodType>(schema: T) =>
  z.record(slugSchema, schema).nullish();

export const configurationSchema = z
  .strictObject({
    models: createSectionSchema(CONNECTION_KINDS.model.schema),
    mcpServers: createSectionSchema(CONNECTION_KINDS['mcp-server'].schema),
    agents: createSectionSchema(agentBodySchema),
  })
  .meta({ id: 'Configuration' });

const resourceSchema = z.record(z.string(), z.any());
const resourcesBySlugSchema = z.record(z.string(), resourceSchema);

export const configurationExportSchema = z.object({
  configuration: z.object({
    models: resourcesBySlugSchema,
    mcpServers: resourcesBySlugSchema,
    agents: resourcesBySlugSchema,
  }),
  secrets: z
    .array(z.string())
    .describe('The paths of the secret fields that are set, and omitted from the export'),
});

export const configurationChangesSchema = z.object({
  changes: z.array(
    z.object({
      section: z.enum(['models', 'mcpServers', 'agents']),
      slug: z.string(),
      action: z.enum(['create', 'update', 'none']),
      before: resourceSchema.optional(),
      after: resourceSchema,
      secrets: z.array(z.string()).describe('The secret fields that change'),
      code: z
        .object({ before: z.string().optional(), after: z.string() })
        .optional()
        .describe("The digests of an existing module agent's code, if it changes"),
    }),
  ),
});

export const applyConfigurationQuerySchema = z.strictObject({
  dryRun: z.stringbool().optional().describe('Report the changes, but store nothing'),
});

export type ApplyConfigurationQuery = z.output<typeof applyConfigurationQuerySchema>;
export type ConfigurationDto = z.output<typeof configurationSchema>;
export type ConfigurationExportDto = z.output<typeof configurationExportSchema>;
export type ConfigurationChangeDto = z.output<typeof configurationChangesSchema>['changes'][number];
