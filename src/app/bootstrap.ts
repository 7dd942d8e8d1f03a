import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { logger } from '../common/logger.js';
import { loadDotenv } from '../infrastructure/config/dotenv.js';
import {
  type Environment,
  parseEnvironment,
  removeSecretsFromEnv,
} from '../infrastructure/config/environment.js';
import { Settings } from '../infrastructure/config/settings.js';
import type { EncryptionService } from '../infrastructure/crypto/encryption.service.js';
import { readOrCreateKeyFile } from '../infrastructure/crypto/key-file.js';
import { prepareDatabase } from '../infrastructure/database/prepare-database.js';
import { EmbeddedPostgres } from '../infrastructure/embedded-postgres/embedded-postgres.js';

/**
 * Loads `.env`, validates the settings, removes the secrets from `process.env` and sets the log
 * level.
 */
export function readEnvironment(): Environment {
  loadDotenv();
  const env = parseEnvironment(process.env);
  removeSecretsFromEnv();
  logger.level = env.BATON_LOG_LEVEL;
  return env;
}

/**
 * Runs `operation` with a migrated database: the one at `DATABASE_URL`, or else the embedded one.
 */
export async function withDatabase(
  env: Environment,
  operation: (settings: Settings, encryption: EncryptionService) => Promise<void>,
): Promise<void> {
  const embeddedPostgres = env.DATABASE_URL
    ? undefined
    : await EmbeddedPostgres.open(env.BATON_DATA_DIR);
  try {
    const secretKey =
      env.BATON_SECRET_KEY ??
      (await readOrCreateKeyFile(
        join(env.BATON_DATA_DIR, 'secret-key'),
        randomBytes(32).toString('hex'),
      ));
    const settings = new Settings(env, env.DATABASE_URL ?? embeddedPostgres?.url ?? '', secretKey);
    await operation(settings, await prepareDatabase(settings));
  } finally {
    await embeddedPostgres?.close();
  }
}
