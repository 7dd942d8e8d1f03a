import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { FlattenedSign, type JWK } from 'jose';
import { LRUCache } from 'lru-cache';
import { generateKeyPairSync, hash, randomUUID } from 'node:crypto';
import type { EntityManager, Repository } from 'typeorm';
import { type Actor, HOST_ACTOR } from '../../audit/actor.js';
import { AuditService } from '../../audit/audit.service.js';
import { ConflictError } from '../../common/errors.js';
import { Settings } from '../../infrastructure/config/settings.js';
import { EncryptionService } from '../../infrastructure/crypto/encryption.service.js';
import {
  type CachedLookup,
  ConfigCacheService,
} from '../../infrastructure/database/config-cache.service.js';
import { SigningKeyEntity } from './signing-key.entity.js';

export const SIGNING_ALGORITHM = 'ES256';
export const JWKS_PATH = '.well-known/jwks.json';

export interface CardSignature {
  protected: string | undefined;
  signature: string;
}

/** Manages the installation's signing keys, and signs agent cards with the newest. */
@Injectable()
export class SigningKeyService {
  private readonly findCachedKeys: CachedLookup<SigningKeyEntity[]>;
  private readonly signatures = new LRUCache<string, CardSignature>({ max: 20_000 });

  constructor(
    @InjectRepository(SigningKeyEntity) { manager }: Repository<SigningKeyEntity>,
    configCache: ConfigCacheService,
    private readonly audit: AuditService,
    private readonly encryption: EncryptionService,
    private readonly settings: Settings,
  ) {
    this.findCachedKeys = configCache.createCache(() => findKeysNewestFirst(manager));
  }

  /** Lists all keys, newest first, through the configuration cache. */
  async list(): Promise<SigningKeyEntity[]> {
    return (await this.findCachedKeys('all')) ?? [];
  }

  /** Creates a detached JWS over `payload`. Signatures are cached by key and payload. */
  async signPayload(payload: string): Promise<CardSignature> {
    const [key] = await this.list();
    if (!key) throw new Error('Cannot sign the agent card: no signing key exists');
    const cacheKey = hash('sha256', key.id + payload);
    let signature = this.signatures.get(cacheKey);
    if (!signature) {
      const jws = await new FlattenedSign(Buffer.from(payload))
        .setProtectedHeader({
          alg: SIGNING_ALGORITHM,
          typ: 'JOSE',
          kid: key.id,
          jku: `${this.settings.publicUrl}/${JWKS_PATH}`,
        })
        .sign(this.encryption.decrypt(key.privateKey, getAssociatedData(key.id)) as JWK);
      signature = { protected: jws.protected, signature: jws.signature };
      this.signatures.set(cacheKey, signature);
    }
    return signature;
  }

  /** Creates the first key, unless another node has already done so. */
  async ensureKeyExists(): Promise<void> {
    if ((await this.list()).length > 0) return;
    const id = randomUUID();
    await this.audit.runConfigChange(
      { actor: HOST_ACTOR, action: 'signing-key.create', target: id },
      async (manager) => {
        if (await manager.exists(SigningKeyEntity)) return undefined;
        return this.insertKey(manager, id);
      },
    );
  }

  rotateKey(actor: Actor): Promise<SigningKeyEntity> {
    const id = randomUUID();
    return this.audit.runConfigChange(
      { actor, action: 'signing-key.create', target: id },
      (manager) => this.insertKey(manager, id),
    );
  }

  /**
   * @returns false if the key does not exist.
   * @throws ConflictError if it is the newest key.
   */
  delete(actor: Actor, id: string): Promise<boolean> {
    return this.audit.runConfigChange(
      { actor, action: 'signing-key.delete', target: id },
      async (manager) => {
        const [newestKey] = await findKeysNewestFirst(manager);
        if (newestKey?.id === id) {
          throw new ConflictError(
            'resource-in-use',
            `The key ${id} is the active signing key. Create another one first.`,
          );
        }
        return (await manager.delete(SigningKeyEntity, { id })).affected === 1;
      },
    );
  }

  private insertKey(manager: EntityManager, id: string): Promise<SigningKeyEntity> {
    const keyPair = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const privateKey = this.encryption.encrypt(
      keyPair.privateKey.export({ format: 'jwk' }),
      getAssociatedData(id),
    );
    const publicKey = keyPair.publicKey.export({ format: 'jwk' });
    return manager.save(manager.create(SigningKeyEntity, { id, publicKey, privateKey }));
  }
}

function findKeysNewestFirst(manager: EntityManager): Promise<SigningKeyEntity[]> {
  return manager.find(SigningKeyEntity, { order: { createdAt: 'DESC' } });
}

/** Stored ciphertexts are bound to this string, so its format must not change. */
function getAssociatedData(keyId: string): string {
  return `signing key ${keyId}`;
}
