import type { EntityManager } from 'typeorm';
import { ConflictError } from '../../common/errors.js';
import { ClientEntity } from './client.entity.js';

/** A key that expires sooner would only defer the lockout. */
const MIN_KEY_LIFETIME_MS = 24 * 3_600_000;

const LAST_ADMIN_KEY_EXPIRY_SQL = `
  SELECT extract(epoch FROM max(coalesce(k.expires_at, 'infinity')))::float8 * 1000 AS "expiresAt"
  FROM api_keys k JOIN clients c ON c.id = k.client_id WHERE c.role = 'admin'`;

/**
 * Wraps the operation of a configuration change, so that it cannot lock the admins out. A change
 * that does not shorten their access is allowed even if every admin key is about to expire.
 * Configuration changes are serialized, so two of them cannot each rely on the other's key.
 *
 * @returns An operation that throws a `ConflictError` if no admin client would remain, or no admin
 *   key that is valid for over `MIN_KEY_LIFETIME_MS`.
 */
export function preserveAdminAccess<T>(
  operation: (manager: EntityManager) => Promise<T>,
): (manager: EntityManager) => Promise<T> {
  return async (manager) => {
    const previousExpiry = await readLastAdminKeyExpiry(manager);
    const result = await operation(manager);
    if (!(await manager.existsBy(ClientEntity, { role: 'admin' }))) {
      throw new ConflictError('last-admin', 'This is the last admin. Create another one first.');
    }
    const expiry = await readLastAdminKeyExpiry(manager);
    const now = Date.now();
    if (previousExpiry > Math.max(expiry, now) && expiry <= now + MIN_KEY_LIFETIME_MS) {
      throw new ConflictError(
        'last-admin',
        'This would leave no admin key that is valid for over 24 hours. Create one first.',
      );
    }
    return result;
  };
}

/** @returns Epoch milliseconds: `Infinity` if a key never expires, and 0 if there is no key. */
async function readLastAdminKeyExpiry(manager: EntityManager): Promise<number> {
  const rows: { expiresAt: number | null }[] = await manager.query(LAST_ADMIN_KEY_EXPIRY_SQL);
  return rows[0]?.expiresAt ?? 0;
}
