import { z } from 'zod';
import { jsonObjectSchema } from '../../infrastructure/config/record-schemas.js';
import {
  credentialsSchema,
  destinationUrlSchema,
} from '../../infrastructure/outbound-http/credentials.js';
import { PROTOCOL_VERSIONS } from '../../protocol/versions.js';

const DAY_MS = 86_400_000;

const BINDINGS = ['JSONRPC', 'HTTP+JSON', 'GRPC'] as const;

export type Binding = (typeof BINDINGS)[number];

export const remoteConfigSchema = z
  .strictObject({
    url: destinationUrlSchema.optional().describe("The agent's base URL, or the URL of its card"),
    card: jsonObjectSchema.optional().describe('An inline agent card. Set either this or url.'),
    endpoint: z
      .union(
        [destinationUrlSchema, z.string().regex(/^[\w.-]+:\d+$/)],
        'must be an http or https URL, or host:port for gRPC',
      )
      .optional()
      .describe('The address to call. It overrides the one in the card.'),
    binding: z.enum(BINDINGS).optional(),
    protocolVersion: z.enum(PROTOCOL_VERSIONS).optional(),
    credentials: credentialsSchema
      .nullish()
      .describe('Write-only. If omitted, the stored credentials are kept; null removes them.'),
    trustedKeys: z
      .array(
        jsonObjectSchema.refine(
          (key) => 'kty' in key && !('d' in key) && !('k' in key),
          'must be a public JWK',
        ),
      )
      .min(1)
      .optional()
      .describe('Public JWKs. The card must be signed with one of them.'),
    idempotent: z
      .boolean()
      .default(false)
      .describe('Whether the remote agent deduplicates a resent message'),
    forwardIdentity: z
      .boolean()
      .default(false)
      .describe('Whether to send the Baton-Caller-Id and Baton-Caller-Name headers'),
    requestTimeoutMs: z.int().min(50).max(DAY_MS).default(120_000),
    waitMs: z
      .int()
      .min(0)
      .max(14 * DAY_MS)
      .default(DAY_MS)
      .describe('How long a task waits while the remote agent is unavailable'),
  })
  .refine(({ url, card }) => !url !== !card, 'must have either url or card');

export type RemoteConfig = z.output<typeof remoteConfigSchema>;
