import { createHmac, randomBytes } from 'node:crypto';
import type pg from 'pg';
import { StartupError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';
import { decryptAesGcm, encryptAesGcm } from './cipher.js';

const DATA_KEY_ASSOCIATED_DATA = 'data key';

/**
 * Encrypts secrets for storage, and derives keys. Both use a data key that is stored in the
 * database, wrapped with `BATON_SECRET_KEY`.
 */
export class EncryptionService {
  private readonly encryptionKey: Buffer;

  private constructor(private readonly dataKey: Buffer) {
    this.encryptionKey = this.deriveKey('encryption');
  }

  /**
   * Loads the data key, which the first node generates. If it is wrapped with `previousSecretKey`,
   * it is wrapped again with `secretKey`. Both keys are in hex.
   *
   * @throws StartupError if neither key unwraps the data key.
   */
  static async unlock(
    client: pg.Client,
    secretKey: string,
    previousSecretKey = '',
  ): Promise<EncryptionService> {
    await client.query('INSERT INTO installation (data_key) VALUES ($1) ON CONFLICT DO NOTHING', [
      wrapDataKey(randomBytes(32), secretKey),
    ]);
    const { rows } = await client.query<{ data_key: string }>('SELECT data_key FROM installation');
    const wrappedKey = rows[0]?.data_key ?? '';
    const dataKey = unwrapDataKey(wrappedKey, secretKey);
    if (dataKey) return new EncryptionService(dataKey);

    const recoveredKey = unwrapDataKey(wrappedKey, previousSecretKey);
    if (!recoveredKey) {
      throw new StartupError(
        'BATON_SECRET_KEY is not the key that this database was initialized with; to rotate it, set BATON_PREVIOUS_SECRET_KEY to the old key',
      );
    }
    await client.query('UPDATE installation SET data_key = $1', [
      wrapDataKey(recoveredKey, secretKey),
    ]);
    logger.info('Rotated the secret key; stored secrets now require the new BATON_SECRET_KEY');
    return new EncryptionService(recoveredKey);
  }

  /**
   * Encrypts `value` as JSON.
   *
   * @param associatedData Identifies where the result is stored, so that a copy in another
   *   location cannot be decrypted. It must not change while stored values use it.
   */
  encrypt(value: unknown, associatedData: string): string {
    return encryptAesGcm(this.encryptionKey, Buffer.from(JSON.stringify(value)), associatedData);
  }

  /** @throws Error if `associatedData` differs from the one passed to `encrypt`. */
  decrypt(encrypted: string, associatedData: string): unknown {
    return JSON.parse(decryptAesGcm(this.encryptionKey, encrypted, associatedData).toString());
  }

  /** Returns a 32-byte key that is the same on every node for the same `label`. */
  deriveKey(label: string): Buffer {
    return createHmac('sha256', this.dataKey).update(label).digest();
  }
}

function wrapDataKey(dataKey: Buffer, secretKey: string): string {
  return encryptAesGcm(Buffer.from(secretKey, 'hex'), dataKey, DATA_KEY_ASSOCIATED_DATA);
}

/** @returns `undefined` if `wrappedKey` was not wrapped with `secretKey`. */
function unwrapDataKey(wrappedKey: string, secretKey: string): Buffer | undefined {
  try {
    return decryptAesGcm(Buffer.from(secretKey, 'hex'), wrappedKey, DATA_KEY_ASSOCIATED_DATA);
  } catch {
    return undefined;
  }
}
