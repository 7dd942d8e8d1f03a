import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { randomUUID } from 'node:crypto';
import { type EntityManager, MoreThan, type Repository } from 'typeorm';
import { type Actor, HOST_ACTOR } from '../../audit/actor.js';
import { AuditService } from '../../audit/audit.service.js';
import { logger } from '../../common/logger.js';
import { type Page, toPage } from '../../common/pagination.js';
import { ApiKeyEntity } from '../api-keys/api-key.entity.js';
import { hashSecret } from '../api-keys/api-key.js';
import { type CreatedApiKey, insertApiKey } from '../api-keys/api-key.repository.js';
import { preserveAdminAccess } from './admin-access.js';
import { ClientEntity } from './client.entity.js';

export type ClientDetails = Omit<ClientEntity, 'id' | 'createdAt'>;

/** The id of the first admin client, and also of the key that it receives at start-up. */
const FIRST_ADMIN_ID = '00000000-0000-4000-8000-000000000001';

const DELETE_OWNER_WEBHOOKS_SQL = `
  WITH deleted AS (
    DELETE FROM webhooks USING tasks
    WHERE tasks.id = task_id AND owner = $1 AND webhooks.state <> 'done' RETURNING webhooks.id
  )
  DELETE FROM webhook_deliveries WHERE webhook_id IN (SELECT id FROM deleted)`;

const IS_REPLACED_ADMIN_KEY_SQL =
  'SELECT FROM installation WHERE $1 = ANY (replaced_admin_key_hashes)';

const REPLACE_ADMIN_KEY_HASH_SQL = `
  UPDATE installation SET admin_key_hash = $1,
    replaced_admin_key_hashes = array_remove(replaced_admin_key_hashes || admin_key_hash, NULL)
  WHERE admin_key_hash IS DISTINCT FROM $1`;

@Injectable()
export class ClientRepository {
  constructor(
    @InjectRepository(ClientEntity) private readonly clients: Repository<ClientEntity>,
    private readonly audit: AuditService,
  ) {}

  async find(id: string): Promise<ClientEntity | undefined> {
    return (await this.clients.findOneBy({ id })) ?? undefined;
  }

  async list(limit: number, after?: string): Promise<Page<ClientEntity>> {
    const where = after ? { id: MoreThan(after) } : {};
    const rows = await this.clients.find({ where, order: { id: 'ASC' }, take: limit + 1 });
    return toPage(rows, limit, (client) => client.id);
  }

  hasAdmin(): Promise<boolean> {
    return this.clients.existsBy({ role: 'admin' });
  }

  create(
    actor: Actor,
    details: ClientDetails,
  ): Promise<{ client: ClientEntity; key: CreatedApiKey }> {
    const client = { ...details, id: randomUUID(), createdAt: new Date() };
    return this.audit.runConfigChange(
      { actor, action: 'client.create', target: client.id, details },
      async (manager) => {
        await manager.insert(ClientEntity, client);
        return { client, key: await insertApiKey(manager, client.id, randomUUID()) };
      },
    );
  }

  /** @returns `undefined` if the client does not exist. */
  update(actor: Actor, id: string, details: ClientDetails): Promise<ClientEntity | undefined> {
    return this.audit.runConfigChange(
      { actor, action: 'client.update', target: id, details },
      preserveAdminAccess(async (manager) => {
        await manager.update(ClientEntity, { id }, details);
        return (await manager.findOneBy(ClientEntity, { id })) ?? undefined;
      }),
    );
  }

  /**
   * Also deletes the client's unfinished webhooks, which would keep sending it its tasks' events.
   *
   * @returns false if the client does not exist.
   */
  delete(actor: Actor, id: string): Promise<boolean> {
    return this.audit.runConfigChange(
      { actor, action: 'client.delete', target: id },
      preserveAdminAccess(async (manager) => {
        if ((await manager.delete(ClientEntity, { id })).affected !== 1) return false;
        await manager.query(DELETE_OWNER_WEBHOOKS_SQL, [id]);
        return true;
      }),
    );
  }

  /**
   * Replaces the first admin's start-up key with `key`. The same key is applied only once, so that
   * a restart does not restore it after it was revoked or replaced.
   */
  async applyAdminKey(key: string): Promise<void> {
    await this.audit.runConfigChange(
      { actor: HOST_ACTOR, action: 'key.create', target: FIRST_ADMIN_ID },
      async (manager) => {
        const hash = hashSecret(key);
        if ((await manager.query<unknown[]>(IS_REPLACED_ADMIN_KEY_SQL, [hash])).length > 0) {
          logger.warn('BATON_ADMIN_KEY is ignored, because a later value has replaced it');
          return false;
        }
        const [, rowCount]: [unknown, number] = await manager.query(REPLACE_ADMIN_KEY_HASH_SQL, [
          hash,
        ]);
        if (rowCount === 0 || (await manager.existsBy(ApiKeyEntity, { hash }))) return false;
        await manager.delete(ApiKeyEntity, { id: FIRST_ADMIN_ID });
        return addAdminKey(manager, FIRST_ADMIN_ID, key);
      },
    );
  }

  /** Creates an additional key for the first admin, restoring the client and its role if needed. */
  recoverAdmin(): Promise<CreatedApiKey> {
    const keyId = randomUUID();
    const change = {
      actor: HOST_ACTOR,
      action: 'key.create',
      target: FIRST_ADMIN_ID,
      details: { keyId },
    };
    return this.audit.runConfigChange(change, (manager) => addAdminKey(manager, keyId));
  }
}

async function addAdminKey(
  manager: EntityManager,
  keyId: string,
  key?: string,
): Promise<CreatedApiKey> {
  await manager.upsert(
    ClientEntity,
    { id: FIRST_ADMIN_ID, name: 'admin', role: 'admin', agents: ['*'] },
    ['id'],
  );
  return insertApiKey(manager, FIRST_ADMIN_ID, keyId, undefined, key);
}
