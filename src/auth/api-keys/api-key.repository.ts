import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { randomUUID } from 'node:crypto';
import { type EntityManager, MoreThan, type Repository } from 'typeorm';
import type { Actor } from '../../audit/actor.js';
import { AuditService } from '../../audit/audit.service.js';
import { type Page, toPage } from '../../common/pagination.js';
import {
  type CachedLookup,
  ConfigCacheService,
} from '../../infrastructure/database/config-cache.service.js';
import { preserveAdminAccess } from '../clients/admin-access.js';
import { ClientEntity } from '../clients/client.entity.js';
import type { Principal } from '../principal.js';
import { ApiKeyEntity } from './api-key.entity.js';
import { generateApiKey, hashSecret } from './api-key.js';

export type ApiKeyPrincipal = Principal & { keyId: string };

/** A new row with its plaintext `key`, which is never stored. */
export type CreatedApiKey = ApiKeyEntity & { key: string };

@Injectable()
export class ApiKeyRepository {
  /** Finds the client of a key by its hash, through the configuration cache. */
  readonly findByHash: CachedLookup<ApiKeyPrincipal>;

  constructor(
    @InjectRepository(ApiKeyEntity) private readonly apiKeys: Repository<ApiKeyEntity>,
    configCache: ConfigCacheService,
    private readonly audit: AuditService,
  ) {
    this.findByHash = configCache.createCache(async (hash) => {
      const key = await apiKeys
        .createQueryBuilder('key')
        .innerJoinAndSelect('key.client', 'client')
        .where({ hash })
        .getOne();
      if (!key) return undefined;
      const { id, name, role, agents, limits } = key.client;
      return { id, name, role, agents, limits, expiresAt: key.expiresAt?.getTime(), keyId: key.id };
    });
  }

  /** Does not check `expiresAt`: `authenticate` does. */
  findPrincipal(key: string): Promise<ApiKeyPrincipal | undefined> {
    return this.findByHash(hashSecret(key));
  }

  async list(clientId: string, limit: number, after?: string): Promise<Page<ApiKeyEntity>> {
    const where = { client: { id: clientId }, ...(after && { id: MoreThan(after) }) };
    const rows = await this.apiKeys
      .createQueryBuilder('key')
      .where(where)
      .orderBy('key.id')
      .limit(limit + 1)
      .getMany();
    return toPage(rows, limit, (key) => key.id);
  }

  /** @returns `undefined` if the client does not exist. */
  create(actor: Actor, clientId: string, expiresAt?: Date): Promise<CreatedApiKey | undefined> {
    const id = randomUUID();
    const change = {
      actor,
      action: 'key.create',
      target: clientId,
      details: { keyId: id, expiresAt },
    };
    return this.audit.runConfigChange(change, async (manager) =>
      (await manager.existsBy(ClientEntity, { id: clientId }))
        ? insertApiKey(manager, clientId, id, expiresAt)
        : undefined,
    );
  }

  /**
   * Creates a key, and makes the old one expire after `graceMs` at the latest.
   *
   * @returns `undefined` if the client has no key `oldKeyId`.
   */
  rotate(
    actor: Actor,
    clientId: string,
    oldKeyId: string,
    graceMs: number,
    expiresAt?: Date,
  ): Promise<CreatedApiKey | undefined> {
    const id = randomUUID();
    const details = { keyId: id, replaces: oldKeyId, graceMs, expiresAt };
    return this.audit.runConfigChange(
      { actor, action: 'key.rotate', target: clientId, details },
      preserveAdminAccess(async (manager) => {
        const oldKey = await manager.findOneBy(ApiKeyEntity, {
          id: oldKeyId,
          client: { id: clientId },
        });
        if (!oldKey) return undefined;
        const oldKeyExpiresAt = Math.min(
          Date.now() + graceMs,
          oldKey.expiresAt?.getTime() ?? Infinity,
        );
        await manager.update(ApiKeyEntity, oldKeyId, { expiresAt: new Date(oldKeyExpiresAt) });
        return insertApiKey(manager, clientId, id, expiresAt);
      }),
    );
  }

  /** @returns false if the client has no key `keyId`. */
  revoke(actor: Actor, clientId: string, keyId: string): Promise<boolean> {
    return this.audit.runConfigChange(
      { actor, action: 'key.revoke', target: clientId, details: { keyId } },
      preserveAdminAccess(async (manager) => {
        const where = { id: keyId, client: { id: clientId } };
        return (await manager.delete(ApiKeyEntity, where)).affected === 1;
      }),
    );
  }
}

export async function insertApiKey(
  manager: EntityManager,
  clientId: string,
  id: string,
  expiresAt?: Date,
  key = generateApiKey(),
): Promise<CreatedApiKey> {
  const row = manager.create(ApiKeyEntity, {
    id,
    client: { id: clientId },
    hash: hashSecret(key),
    expiresAt,
  });
  await manager.insert(ApiKeyEntity, row);
  return Object.assign(row, { key });
}
