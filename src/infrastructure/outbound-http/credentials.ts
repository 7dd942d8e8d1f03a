import { z } from 'zod';
import { forbidProtoKey } from '../config/record-schemas.js';

function isUrlWithoutUserInfo(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && !url.username && !url.password;
}

export const destinationUrlSchema = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL', abort: true })
  .refine(
    isUrlWithoutUserInfo,
    'must not contain a username or a password; put them in credentials',
  );

export const secretTextSchema = z
  .string()
  .trim()
  .regex(/^[ -~]+$/, 'must be printable ASCII');

const headerNameSchema = z.string().regex(/^[\w-]+$/, 'must be a header name');
export const secretHeadersSchema = forbidProtoKey(z.record(headerNameSchema, secretTextSchema));

export const oauthClientSchema = z.strictObject({
  tokenUrl: destinationUrlSchema,
  clientId: secretTextSchema,
  clientSecret: secretTextSchema,
  scope: z.string().optional(),
  audience: z.string().optional(),
  resource: z.string().optional(),
});

export const credentialsSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('apiKey'),
    key: secretTextSchema,
    name: headerNameSchema
      .optional()
      .describe('Defaults to the name in the agent card, or else to X-API-Key'),
    location: z.enum(['header', 'query', 'cookie']).optional(),
  }),
  z.strictObject({ type: z.literal('bearer'), token: secretTextSchema }),
  z.strictObject({ type: z.literal('headers'), headers: secretHeadersSchema }),
  oauthClientSchema.extend({ type: z.literal('oauth2') }),
]);

export type OutboundCredentials = z.output<typeof credentialsSchema>;

/** The header, query parameter or cookie in which a server expects its API key. */
export interface ApiKeyLocation {
  name: string;
  location: string;
}

/**
 * Replaces each secret in `text`, including its URL-encoded form and its form without a scheme such
 * as `Bearer`. A server may echo a request's headers in an error that callers and operators read.
 */
export function redactSecrets(text: string, secrets: (string | undefined)[]): string {
  return secrets
    .flatMap((secret) =>
      secret ? [secret, encodeURIComponent(secret), secret.replace(/^\w+ /, '')] : [],
    )
    .reduce((redacted, secret) => redacted.replaceAll(secret, '[secret]'), text);
}

/** Selects the secrets to redact from a result, in which a shorter one could occur by chance. */
export function selectLongSecrets(secrets: (string | undefined)[]): (string | undefined)[] {
  return secrets.filter((secret = '') => /^(\w+ )?[^\s"\\]{12,}$/.test(secret));
}

/**
 * Returns the values of the headers or environment variables that are probably secrets. Other
 * values, such as a version or a short number, also occur in ordinary text and are not redacted.
 */
export function findSecretValues(values: Record<string, string> | null | undefined): string[] {
  return Object.entries(values ?? {})
    .filter(
      ([name, value]) =>
        /key|token|secret|pass|auth|cookie/i.test(name) && !/^\d{0,7}$/.test(value),
    )
    .map(([, value]) => value);
}
