import { existsSync, statSync } from 'node:fs';
import proxyAddress from 'proxy-addr';
import { z } from 'zod';
import { StartupError } from '../../common/errors.js';
import { isLoopback } from '../../common/hosts.js';
import { parseAllowList } from '../outbound-http/address-rules.js';
import {
  createEnumSchema,
  createIntegerSchema,
  createListSchema,
  createUrlSchema,
  pathSchema,
  quotaSchema,
  secretKeySchema,
} from './setting-schemas.js';

const MiB = 1024 * 1024;

/** An attacker who can modify the identity provider's keys in transit can forge tokens. */
function isSecureUrl(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && (url.protocol === 'https:' || isLoopback(url));
}

const environmentSchema = z.object({
  HOST: z.string().default('127.0.0.1'),
  PORT: createIntegerSchema(1, 65535).default(4100),
  GRPC_PORT: createIntegerSchema(1, 65535).optional(),
  PUBLIC_URL: createUrlSchema('http', 'https')
    .refine(
      (text) => URL.canParse(text) && !/[?#@]/.test(text),
      'must be a base URL without credentials, query or fragment',
    )
    .transform((text) => new URL(text).href.replace(/\/+$/, ''))
    .optional(),
  GRPC_PUBLIC_URL: z
    .string()
    .regex(/^[!-~]+$/, 'must be an address such as agents.example.com:443')
    .optional(),
  DATABASE_URL: createUrlSchema('postgres', 'postgresql').optional(),
  REDIS_URL: createUrlSchema('redis', 'rediss').optional(),
  BATON_ROLE: createEnumSchema('all', 'api', 'worker').default('all'),
  BATON_DATA_DIR: pathSchema.prefault('.baton'),
  BATON_AGENTS_DIR: pathSchema
    .refine(
      (path) => existsSync(path) && statSync(path).isDirectory(),
      'must be an existing directory',
    )
    .optional(),
  BATON_MCP_FILE: pathSchema.optional(),
  BATON_ADMIN_KEY: z
    .string()
    .regex(/^[!-~]{8,256}$/, 'must be 8 to 256 ASCII characters without spaces')
    .optional(),
  BATON_SECRET_KEY: secretKeySchema.optional(),
  BATON_PREVIOUS_SECRET_KEY: secretKeySchema.optional(),
  BATON_OIDC_ISSUER: createUrlSchema('http', 'https')
    .refine(isSecureUrl, 'must be an https URL, unless it is on loopback')
    .optional(),
  BATON_OIDC_AUDIENCE: z.string().optional(),
  BATON_OIDC_CLIENT_ID: z.string().optional(),
  BATON_OIDC_CLIENT_SECRET: z.string().optional(),
  BATON_OIDC_SCOPE: z.string().default('openid profile'),
  BATON_OIDC_GROUPS_CLAIM: z.string().default('groups'),
  BATON_TRUSTED_PROXIES: createListSchema((text) =>
    proxyAddress.compile(text.split(/[\s,]+/).filter(Boolean)),
  ),
  BATON_CLIENT_REQUESTS_PER_MINUTE: quotaSchema.default(3_000_000),
  BATON_CLIENT_OPEN_STREAMS: quotaSchema.default(100_000),
  BATON_CLIENT_UNFINISHED_TASKS: quotaSchema.default(1_000_000),
  BATON_ANONYMOUS_REQUESTS_PER_MINUTE: quotaSchema.default(30_000),
  BATON_ANONYMOUS_OPEN_STREAMS: quotaSchema.default(1000),
  BATON_ANONYMOUS_UNFINISHED_TASKS: quotaSchema.default(100_000),
  BATON_DEFAULT_AGENT: z
    .string()
    .regex(/^[a-z0-9_-]+$/, "must be an agent's slug")
    .optional(),
  BATON_WEBHOOK_ALLOW: createListSchema(parseAllowList),
  BATON_WEBHOOK_TIMEOUT_MS: createIntegerSchema(50, 300_000).default(10_000),
  BATON_WEBHOOK_RETRY_MS: createIntegerSchema(0, 14 * 86_400_000).default(86_400_000),
  BATON_LOG_LEVEL: createEnumSchema('debug', 'info', 'warn', 'error', 'silent').default('info'),
  BATON_LOG_CONTENT: z.stringbool('must be true or false').default(false),
  BATON_LOAD_RETRY_MS: createIntegerSchema(0, 14 * 86_400_000).default(600_000),
  BATON_LEASE_MS: createIntegerSchema(200, 3_600_000).default(15_000),
  BATON_DRAIN_MS: createIntegerSchema(0, 86_400_000).default(5000),
  BATON_MCP_SESSIONS: createIntegerSchema(1, 100_000).default(64),
  BATON_SLOTS: createIntegerSchema(1, 100_000).default(256),
  BATON_APART_PROCESSES: createIntegerSchema(1, 1000).default(4),
  BATON_RETENTION_MS: createIntegerSchema(1000, 3650 * 86_400_000).optional(),
  BATON_REFRESH_MS: createIntegerSchema(200, 86_400_000).default(60_000),
  BATON_MCP_WAIT_MS: createIntegerSchema(1, 86_400_000).default(50_000),
  BATON_HEARTBEAT_MS: createIntegerSchema(50, 3_600_000).default(15_000),
  BATON_MAX_REQUEST_BYTES: createIntegerSchema(1024, 128 * MiB).default(20 * MiB),
  BATON_MAX_DELEGATION_DEPTH: createIntegerSchema(1, 100).default(8),
  BATON_MAX_PENDING_SENDS: createIntegerSchema(1, 1_000_000).default(4096),
  BATON_MAX_PENDING_BYTES: createIntegerSchema(1024, 2 ** 40).default(256 * MiB),
  BATON_MAX_WEBHOOKS: createIntegerSchema(1, 100).default(10),
  BATON_MAX_JSON_DEPTH: createIntegerSchema(10, 1000).default(100),
  // A PostgreSQL index entry, which contains a context id, is limited to 2,704 bytes.
  BATON_MAX_ID_BYTES: createIntegerSchema(64, 2048).default(1024),
  // A task is read as one string, and V8 limits a string to 512 MiB.
  BATON_MAX_TASK_BYTES: createIntegerSchema(1024, 384 * MiB).default(256 * MiB),
  BATON_MAX_BUFFER_BYTES: createIntegerSchema(MiB, 384 * MiB).default(64 * MiB),
});

export type Environment = z.output<typeof environmentSchema> & { GRPC_PORT: number };

const SETTING_NAMES = Object.keys(environmentSchema.shape);

/**
 * Validates the settings. An empty variable counts as unset.
 *
 * @throws StartupError that names the invalid settings, but not their values, which may be secret.
 */
export function parseEnvironment(variables: NodeJS.ProcessEnv): Environment {
  const entries = SETTING_NAMES.map((name) => [name, variables[name]?.trim() || undefined]);
  const result = environmentSchema.safeParse(Object.fromEntries(entries));
  if (!result.success) {
    const messages = result.error.issues.map((issue) => `${issue.path.join()} ${issue.message}`);
    throw new StartupError(messages.join('; '));
  }
  const env = result.data;
  if (env.DATABASE_URL && !env.BATON_SECRET_KEY) {
    throw new StartupError(
      'BATON_SECRET_KEY is required with DATABASE_URL; generate one with: openssl rand -hex 32',
    );
  }
  if (Boolean(env.BATON_OIDC_ISSUER) !== Boolean(env.BATON_OIDC_AUDIENCE)) {
    throw new StartupError('BATON_OIDC_ISSUER and BATON_OIDC_AUDIENCE must be set together');
  }
  if (env.BATON_OIDC_CLIENT_ID && !env.BATON_OIDC_ISSUER) {
    throw new StartupError('BATON_OIDC_CLIENT_ID requires BATON_OIDC_ISSUER');
  }
  const { PORT, GRPC_PORT = PORT + 1 } = env;
  if (GRPC_PORT === PORT) throw new StartupError('GRPC_PORT must differ from PORT');
  return { ...env, GRPC_PORT };
}

/** Hides Baton's keys and secrets from agent code and from child processes. */
export function removeSecretsFromEnv(): void {
  for (const name of SETTING_NAMES) {
    if (/_(KEY|SECRET)$/.test(name)) delete process.env[name];
  }
}
