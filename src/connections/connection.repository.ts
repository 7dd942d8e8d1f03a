import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, MoreThan, type Repository } from 'typeorm';
import type { Actor } from '../audit/actor.js';
import { AuditService } from '../audit/audit.service.js';
import { ConflictError } from '../common/errors.js';
import { mapPage, type Page, toPage } from '../common/pagination.js';
import { SLUG_PATTERN } from '../common/validation.js';
import { EncryptionService } from '../infrastructure/crypto/encryption.service.js';
import {
  type CachedLookup,
  ConfigCacheService,
} from '../infrastructure/database/config-cache.service.js';
import {
  type Connection,
  CONNECTION_KINDS,
  type ConnectionFields,
  type ConnectionKind,
} from './connection-kinds.js';
import { getConnectionOrigin, mergeStoredSecrets, splitSecrets } from './connection-secrets.js';
import { ConnectionEntity } from './connection.entity.js';
import { assertNoDependents } from './dependents.js';
import { LocalMcpServerService } from './local-mcp-server.service.js';

/** A connection without the values of its secrets. */
export interface ConnectionSummary {
  slug: string;
  settings: object;
  /** The secret fields that are set. */
  secretNames: string[];
  updatedAt: Date;
}

/** Stores models and MCP servers. */
@Injectable()
export class ConnectionRepository {
  /** The key is the kind and the slug, separated by a space. */
  private readonly findCached: CachedLookup<unknown>;

  constructor(
    @InjectRepository(ConnectionEntity) private readonly connections: Repository<ConnectionEntity>,
    configCache: ConfigCacheService,
    private readonly audit: AuditService,
    private readonly encryption: EncryptionService,
    private readonly localMcpServers: LocalMcpServerService,
  ) {
    this.findCached = configCache.createCache(async (key) => {
      const [kind, slug] = key.split(' ') as [ConnectionKind, string];
      const row = await connections.findOneBy({ kind, slug });
      if (!row) return undefined;
      return CONNECTION_KINDS[kind].schema.parse({ ...row.settings, ...this.decryptSecrets(row) });
    });
  }

  /** Finds a connection with its decrypted secrets, through the configuration cache. */
  async find<Kind extends ConnectionKind>(
    kind: Kind,
    slug: string,
  ): Promise<Connection<Kind> | undefined> {
    if (!SLUG_PATTERN.test(slug)) return undefined;
    return (await this.findCached(`${kind} ${slug}`)) as Connection<Kind> | undefined;
  }

  async findSummary(kind: ConnectionKind, slug: string): Promise<ConnectionSummary | undefined> {
    const row = await this.connections.findOneBy({ kind, slug });
    return row ? this.toSummary(row) : undefined;
  }

  async list(kind: ConnectionKind, limit: number, after = ''): Promise<Page<ConnectionSummary>> {
    const where = { kind, slug: MoreThan(after) };
    const rows = await this.connections.find({ where, order: { slug: 'ASC' }, take: limit + 1 });
    const page = toPage(rows, limit, (row) => row.slug);
    return mapPage(page, (row) => this.toSummary(row));
  }

  /**
   * @param transaction An enclosing configuration transaction.
   * @throws ConflictError if `BATON_MCP_FILE` defines an MCP server with this slug.
   */
  save(
    actor: Actor,
    kind: ConnectionKind,
    slug: string,
    fields: ConnectionFields,
    transaction?: EntityManager,
  ): Promise<{ connection: ConnectionSummary; created: boolean }> {
    if (kind === 'mcp-server' && this.localMcpServers.servers.has(slug)) {
      throw new ConflictError(
        'resource-read-only',
        `The MCP server "${slug}" is defined in BATON_MCP_FILE.`,
      );
    }
    const details = { origin: getConnectionOrigin(kind, fields) };
    return this.audit.runConfigChange(
      { actor, action: `${kind}.put`, target: slug, details },
      async (manager) => {
        const existing = await manager.findOneBy(ConnectionEntity, { kind, slug });
        const stored = existing
          ? { ...existing.settings, ...this.decryptSecrets(existing) }
          : undefined;
        const { settings, secrets } = splitSecrets(kind, mergeStoredSecrets(kind, stored, fields));
        const ciphertext = this.encryption.encrypt(
          secrets,
          getAssociatedData(kind, slug, settings),
        );
        const row = { kind, slug, settings, secrets: ciphertext, updatedAt: new Date() };
        await manager.save(ConnectionEntity, row);
        return { connection: this.toSummary(row), created: !existing };
      },
      transaction,
    );
  }

  /**
   * @returns false if the connection does not exist.
   * @throws ConflictError if an agent depends on it.
   */
  delete(actor: Actor, kind: ConnectionKind, slug: string): Promise<boolean> {
    return this.audit.runConfigChange(
      { actor, action: `${kind}.delete`, target: slug },
      async (manager) => {
        const { affected } = await manager.delete(ConnectionEntity, { kind, slug });
        if (affected) await assertNoDependents(manager, kind, slug);
        return affected === 1;
      },
    );
  }

  private decryptSecrets({ kind, slug, settings, secrets }: ConnectionEntity): ConnectionFields {
    const associatedData = getAssociatedData(kind, slug, settings);
    return this.encryption.decrypt(secrets, associatedData) as ConnectionFields;
  }

  private toSummary(row: ConnectionEntity): ConnectionSummary {
    const { slug, settings, updatedAt } = row;
    return { slug, settings, secretNames: Object.keys(this.decryptSecrets(row)), updatedAt };
  }
}

/** Stored ciphertexts are bound to this string, so its format must not change. */
function getAssociatedData(kind: ConnectionKind, slug: string, settings: object): string {
  return `${kind} ${slug} ${getConnectionOrigin(kind, settings)}`;
}
