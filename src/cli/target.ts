import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatLocalAuthority, isLoopback } from '../common/hosts.js';
import { loadDotenv } from '../infrastructure/config/dotenv.js';
import { CliError } from './output.js';

export interface GlobalOptions {
  url?: string;
  key?: string;
  json?: boolean;
}

/**
 * Resolves the base URL and the API key of the Baton installation that a command calls. The key in
 * the data directory is used only for a URL on this machine.
 */
export function resolveTarget(options: GlobalOptions): { url: string; key?: string } {
  loadDotenv();
  const { BATON_URL, BATON_KEY, BATON_ADMIN_KEY, BATON_DATA_DIR, HOST, PORT } = process.env;
  const localUrl = `http://${formatLocalAuthority(HOST || '127.0.0.1', Number(PORT || 4100))}`;
  const url = (options.url || BATON_URL || localUrl).replace(/\/+$/, '');
  const parsedUrl = URL.parse(url);
  if (!parsedUrl || !/^https?:\/\//.test(url)) {
    throw new CliError(`"${url}" is not an http or https URL.`);
  }
  const keyPath = join(BATON_DATA_DIR || '.baton', 'admin-key');
  const canUseKeyFile = (url === localUrl || isLoopback(parsedUrl)) && existsSync(keyPath);
  const key =
    options.key ||
    BATON_KEY ||
    BATON_ADMIN_KEY ||
    (canUseKeyFile ? readFileSync(keyPath, 'utf8') : '');
  return { url, key: key.trim() || undefined };
}
