import { hash, randomBytes } from 'node:crypto';

/** The prefix makes a key recognizable to secret scanners and to people. */
export function generateApiKey(): string {
  return `baton_${randomBytes(32).toString('base64url')}`;
}

export function hashSecret(secret: string): string {
  return hash('sha256', secret);
}
