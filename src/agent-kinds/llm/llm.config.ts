import { z } from 'zod';
import { getErrorMessage } from '../../common/error-utils.js';
import { slugSchema } from '../../common/validation.js';
import { jsonObjectSchema } from '../../infrastructure/config/record-schemas.js';
import { compileJsonSchema } from '../json-schema.js';

const toolNamesSchema = z.array(z.string().min(1)).max(1000);

const serverEntrySchema = z.strictObject({
  server: slugSchema,
  allow: toolNamesSchema.optional().describe('The tools that the model may call. Default: all.'),
  approve: z
    .union([z.boolean(), toolNamesSchema], 'must be true, false or a list of tools')
    .optional()
    .describe("The tools that require the caller's approval, or true for all"),
  resources: z
    .boolean()
    .optional()
    .describe('Whether the model may read resources. Default: true, unless allow is set.'),
  prompts: z
    .boolean()
    .optional()
    .describe('Whether the model may get prompts. Default: true, unless allow is set.'),
});

const agentEntrySchema = z.strictObject({
  agent: slugSchema,
  approve: z.boolean().optional().describe("Whether each call requires the caller's approval"),
});

export type ServerEntry = z.output<typeof serverEntrySchema>;
export type AgentEntry = z.output<typeof agentEntrySchema>;

export const toServerEntry = (entry: string | ServerEntry): ServerEntry =>
  typeof entry === 'string' ? { server: entry } : entry;

export const toAgentEntry = (entry: string | AgentEntry): AgentEntry =>
  typeof entry === 'string' ? { agent: entry } : entry;

const areUnique = (slugs: string[]) => new Set(slugs).size === slugs.length;

const outputSchemaSchema = jsonObjectSchema.superRefine((schema, context) => {
  try {
    compileJsonSchema(schema);
  } catch (error) {
    context.addIssue(`is not a JSON Schema: ${getErrorMessage(error)}`);
  }
});

export const llmConfigSchema = z.strictObject({
  model: slugSchema,
  fallback: slugSchema.optional().describe('The model to use if the first one fails'),
  instructions: z.string().max(1_000_000).default(''),
  tools: z
    .strictObject({
      mcp: z
        .array(z.union([slugSchema, serverEntrySchema]))
        .max(100)
        .refine(
          (entries) => areUnique(entries.map((entry) => toServerEntry(entry).server)),
          'must not list a server twice',
        )
        .optional(),
      agents: z
        .array(z.union([slugSchema, agentEntrySchema]))
        .max(100)
        .refine(
          (entries) => areUnique(entries.map((entry) => toAgentEntry(entry).agent)),
          'must not list an agent twice',
        )
        .optional(),
    })
    .default({}),
  ask: z.boolean().default(true).describe('Whether the model may ask the caller a question'),
  reply: z
    .boolean()
    .default(false)
    .describe('Whether the result is a direct message instead of an artifact'),
  schema: outputSchemaSchema
    .optional()
    .describe('A JSON Schema that the result must match. The result is then a data part.'),
  memory: z
    .strictObject({
      tasks: z.int().min(0).max(200).default(20),
      characters: z.int().min(0).max(10_000_000).default(100_000),
    })
    .prefault({})
    .describe('Limits on the conversation history that is sent to the model'),
  maxSteps: z
    .int()
    .min(1)
    .max(1000)
    .default(20)
    .describe('The maximum number of model responses in one task'),
  maxTokens: z
    .int()
    .min(1)
    .default(1_000_000)
    .describe('The maximum number of input and output tokens in one task'),
  maxOutputTokens: z
    .int()
    .min(1)
    .optional()
    .describe('The maximum number of tokens in one response'),
  temperature: z.number().min(0).max(2).optional(),
});

export type LlmConfig = z.output<typeof llmConfigSchema>;
