import { z } from 'zod';
import { AGENT_KINDS } from '../agent-kinds/agent-kinds.js';
import { SECURITY_SCHEMES } from '../auth/security-schemes.js';
import { jsonObjectSchema } from '../infrastructure/config/record-schemas.js';
import { MEDIA_TYPE_PATTERN, normalizeMode } from '../protocol/media-types.js';
import { PROTOCOL_VERSIONS } from '../protocol/versions.js';

const DAY_MS = 86_400_000;

const nameSchema = z.string().trim().min(1).max(200);
const textSchema = z.string().max(10_000);
const webUrlSchema = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
  .max(2000);

const modeSchema = z
  .string()
  .overwrite(normalizeMode)
  .regex(MEDIA_TYPE_PATTERN, 'must be a media type, or text, json, image, audio, video or file');
const modesSchema = z.array(modeSchema).min(1).max(100);

const skillSchema = z.strictObject({
  id: nameSchema,
  name: nameSchema.optional(),
  description: textSchema.optional(),
  tags: z.array(nameSchema).max(100).optional(),
  examples: z.array(textSchema).max(100).optional(),
  inputModes: modesSchema.optional(),
  outputModes: modesSchema.optional(),
  authenticatedOnly: z.boolean().optional().describe('Shown only in the extended card'),
});

const extensionSchema = z.strictObject({
  uri: z.string().regex(/^[!-+\--~]{1,2000}$/, 'must be a URI without spaces or commas'),
  description: textSchema.optional(),
  required: z
    .boolean()
    .optional()
    .describe('Messages that do not activate the extension are rejected'),
  params: jsonObjectSchema.optional(),
});

const capabilitiesSchema = z.strictObject({
  streaming: z.boolean().optional().describe('Default: true'),
  pushNotifications: z.boolean().optional().describe('Default: true, unless the agent is public'),
  extendedAgentCard: z
    .boolean()
    .optional()
    .describe('Default: true if a skill is authenticatedOnly'),
  extensions: z.array(extensionSchema).max(100).optional(),
});

const commonShape = {
  name: nameSchema.optional().describe('Defaults to the slug'),
  description: textSchema.optional(),
  version: nameSchema.default('1.0.0').describe("The version in the agent's card"),
  provider: z.strictObject({ organization: nameSchema, url: webUrlSchema }).optional(),
  documentationUrl: webUrlSchema.optional(),
  iconUrl: webUrlSchema.optional(),
  skills: z
    .array(skillSchema)
    .max(500)
    .refine(
      (skills) => new Set(skills.map(({ id }) => id)).size === skills.length,
      'ids must be unique',
    )
    .default([]),
  protocolVersions: z
    .array(z.enum(PROTOCOL_VERSIONS))
    .refine((versions) => versions.includes('1.0'), 'must include 1.0')
    .overwrite((versions) => PROTOCOL_VERSIONS.filter((version) => versions.includes(version)))
    .default([...PROTOCOL_VERSIONS])
    .describe('Without 0.3, a client that specifies no version receives the 1.0 card'),
  capabilities: capabilitiesSchema.default({}),
  defaultInputModes: modesSchema.default(['*/*']),
  defaultOutputModes: modesSchema.default(['*/*']),
  access: z
    .enum(['private', 'hidden', 'public'])
    .default('private')
    .describe(
      'private: calls require a grant. hidden: reading the card does too. public: no grant is required.',
    ),
  securitySchemes: z
    .array(z.enum(SECURITY_SCHEMES))
    .min(1)
    .optional()
    .describe(
      'The credential types that the agent accepts. Default: all that the installation supports.',
    ),
  signCard: z.boolean().default(true),
  concurrency: z
    .int32()
    .min(1)
    .optional()
    .describe('The maximum number of tasks that run concurrently, across all nodes'),
  timeoutMs: z
    .int()
    .min(1)
    .max(14 * DAY_MS)
    .default(DAY_MS)
    .describe('The timeout for each run of a turn'),
  attempts: z
    .int()
    .min(1)
    .max(100)
    .default(3)
    .describe('The maximum number of attempts. Use 1 for code that must never run twice.'),
  backoffMs: z
    .int()
    .min(0)
    .max(DAY_MS)
    .default(1000)
    .describe('The delay before the first retry. It doubles with each further retry.'),
};

/** Creates the schema of an agent definition. `extra` adds fields that only the admin API has. */
export function createDefinitionSchema<Extra extends z.ZodRawShape>(extra: Extra) {
  const createKindSchema = <Name extends string, Config extends z.ZodType>(
    kind: Name,
    config: Config,
    defaultExecution: 'auto' | 'queue',
  ) =>
    z.strictObject({
      kind: z.literal(kind),
      config,
      ...commonShape,
      execution: z
        .enum(['auto', 'queue'])
        .default(defaultExecution)
        .describe(
          'auto: run in the receiving process if the send is blocking. queue: always run as a job.',
        ),
      ...extra,
    });
  return z.discriminatedUnion(
    'kind',
    [
      createKindSchema('module', AGENT_KINDS.module.configSchema, 'auto'),
      createKindSchema('remote', AGENT_KINDS.remote.configSchema, 'auto'),
      createKindSchema('llm', AGENT_KINDS.llm.configSchema, 'queue'),
      createKindSchema('workflow', AGENT_KINDS.workflow.configSchema, 'queue'),
    ],
    {
      error: (issue) =>
        issue.code === 'invalid_union'
          ? `must be one of ${Object.keys(AGENT_KINDS).join(', ')}`
          : undefined,
    },
  );
}

export const definitionSchema = createDefinitionSchema({});

export type AgentDefinition = z.output<typeof definitionSchema>;

/** Returns the capabilities with defaults applied. The card declares them and Baton enforces them. */
export function getCapabilities({ capabilities, access, skills }: AgentDefinition) {
  return {
    streaming: capabilities.streaming ?? true,
    pushNotifications: capabilities.pushNotifications ?? access !== 'public',
    extendedAgentCard:
      capabilities.extendedAgentCard ?? skills.some((skill) => skill.authenticatedOnly),
    extensions: capabilities.extensions,
  };
}
