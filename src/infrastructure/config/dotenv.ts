import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { StartupError } from '../../common/errors.js';

/**
 * Adds the working directory's `.env` to `process.env`. Variables that are already set are kept.
 */
export function loadDotenv(): void {
  if (!existsSync('.env')) return;
  // `process.loadEnvFile` would treat a byte order mark as part of the first variable's name.
  const text = new TextDecoder().decode(readFileSync('.env'));
  if (text.includes('\0')) throw new StartupError('.env is not UTF-8 text; save it as UTF-8');
  for (const [name, value] of Object.entries(parseEnv(text))) process.env[name] ??= value;
}
