import { z } from 'zod';
import { jsonObjectSchema } from '../infrastructure/config/record-schemas.js';
import {
  destinationUrlSchema,
  oauthClientSchema,
  secretHeadersSchema,
  secretTextSchema,
} from '../infrastructure/outbound-http/credentials.js';
import { normalizeMode } from '../protocol/media-types.js';

const MiB = 1024 * 1024;
const HOUR_MS = 3_600_000;

const createSecretSchema = <T extends z.ZodType>(schema: T) =>
  schema.nullish().describe('Write-only. If omitted, the stored value is kept; null removes it.');

const priceSchema = z.number().min(0).max(1e9);

const modelSchema = z.strictObject({
  api: z.enum(['openai-chat', 'openai-responses', 'anthropic']),
  baseUrl: destinationUrlSchema.meta({ examples: ['https://api.openai.com/v1'] }),
  model: z.string().trim().min(1).max(500).describe("The provider's name for the model"),
  apiKey: createSecretSchema(z.union([secretTextSchema, z.literal('')], 'must be printable ASCII')),
  headers: createSecretSchema(secretHeadersSchema),
  prices: z
    .strictObject({ input: priceSchema, output: priceSchema, cachedInput: priceSchema.optional() })
    .optional()
    .describe('Prices per million tokens, in the same currency for all models'),
  files: z
    .array(z.string().overwrite(normalizeMode))
    .max(100)
    .default(['image/png', 'image/jpeg', 'image/gif', 'image/webp', 'application/pdf'])
    .describe('The media types that the model accepts besides text'),
  options: jsonObjectSchema
    .optional()
    .describe("The AI SDK's provider options, such as reasoningEffort"),
  retries: z.int().min(0).max(20).default(3),
  timeoutMs: z
    .int()
    .min(50)
    .max(HOUR_MS)
    .default(300_000)
    .describe('The maximum time without data from the provider'),
});

export const mcpOptionsShape = {
  timeoutMs: z
    .int()
    .min(50)
    .max(24 * HOUR_MS)
    .default(60_000)
    .describe('The timeout for each request'),
  maxResultBytes: z
    .int()
    .min(1024)
    .max(64 * MiB)
    .default(4 * MiB),
  sharedSession: z
    .boolean()
    .optional()
    .describe(
      "All callers share one session. Only for a server that keeps no caller's data in it.",
    ),
};

const mcpServerSchema = z.strictObject({
  url: destinationUrlSchema.describe("The server's Streamable HTTP endpoint"),
  headers: createSecretSchema(secretHeadersSchema),
  oauth: createSecretSchema(oauthClientSchema),
  ...mcpOptionsShape,
});

/** For each kind: its schema, its secret fields, and the field with the URL that receives them. */
export const CONNECTION_KINDS = {
  model: { schema: modelSchema, secretFields: ['apiKey', 'headers'], urlField: 'baseUrl' },
  'mcp-server': { schema: mcpServerSchema, secretFields: ['headers', 'oauth'], urlField: 'url' },
};

export type ConnectionKind = keyof typeof CONNECTION_KINDS;
export type Connection<Kind extends ConnectionKind> = z.output<
  (typeof CONNECTION_KINDS)[Kind]['schema']
>;
export type ModelSettings = Connection<'model'>;

/** The fields of a connection of either kind. */
export type ConnectionFields = Record<string, unknown>;
