import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, type Repository } from 'typeorm';
import type { ImportedCard } from '../../agent-kinds/remote/card-import/card-importer.js';
import { EncryptionService } from '../../infrastructure/crypto/encryption.service.js';
import {
  type CachedLookup,
  ConfigCacheService,
} from '../../infrastructure/database/config-cache.service.js';
import type { OutboundCredentials } from '../../infrastructure/outbound-http/credentials.js';
import { getRemoteOrigins } from './remote-origins.js';
import { RemoteEntity } from './remote.entity.js';

const MAX_ERROR_LENGTH = 2000;

export interface HealthCheckResult {
  /** Absent if the check succeeded. */
  error?: string;
  etag?: string;
}

@Injectable()
export class RemoteRepository {
  /** Finds decrypted credentials and their origins by slug, through the configuration cache. */
  readonly findStoredCredentials: CachedLookup<{
    origins: string;
    credentials?: OutboundCredentials;
  }>;

  constructor(
    @InjectRepository(RemoteEntity) private readonly remotes: Repository<RemoteEntity>,
    configCache: ConfigCacheService,
    private readonly encryption: EncryptionService,
  ) {
    this.findStoredCredentials = configCache.createCache(async (slug) => {
      const remote = await this.find(slug);
      if (!remote) return undefined;
      const { origins } = remote;
      if (!remote.credentials) return { origins };
      const credentials = encryption.decrypt(remote.credentials, getAssociatedData(slug, origins));
      return { origins, credentials: credentials as OutboundCredentials };
    });
  }

  /** @returns `undefined` unless credentials are stored for the origins of `imported`. */
  async findCredentials(
    slug: string,
    imported: ImportedCard,
  ): Promise<OutboundCredentials | undefined> {
    const stored = await this.findStoredCredentials(slug);
    return stored?.credentials && stored.origins === getRemoteOrigins(imported)
      ? stored.credentials
      : undefined;
  }

  /** Creates an unsaved row for a card that has just been imported. */
  createEntity(
    slug: string,
    imported: ImportedCard,
    credentials: OutboundCredentials | undefined,
    etag?: string,
  ): RemoteEntity {
    const origins = getRemoteOrigins(imported);
    return {
      slug,
      origins,
      credentials: credentials
        ? this.encryption.encrypt(credentials, getAssociatedData(slug, origins))
        : null,
      health: 'healthy',
      lastError: null,
      etag: etag ?? null,
      checkedAt: new Date(),
    };
  }

  async find(slug: string): Promise<RemoteEntity | undefined> {
    return (await this.remotes.findOneBy({ slug })) ?? undefined;
  }

  async findBySlugs(slugs: string[]): Promise<Map<string, RemoteEntity>> {
    const remotes = await this.remotes.findBy({ slug: In(slugs) });
    return new Map(remotes.map((remote) => [remote.slug, remote]));
  }

  /**
   * Claims up to `limit` remotes by updating `checked_at`, so that no other worker checks them.
   *
   * @returns Their slugs.
   */
  async claimDueRemotes(checkedBefore: Date, limit: number): Promise<string[]> {
    const [rows]: [{ slug: string }[]] = await this.remotes.query(
      `UPDATE remotes SET checked_at = $3 WHERE slug = ANY (ARRAY(
         SELECT slug FROM remotes WHERE checked_at < $1 LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING slug`,
      [checkedBefore, limit, new Date()],
    );
    return rows.map(({ slug }) => slug);
  }

  /** An absent `error` or `etag` leaves the stored value of that column unchanged. */
  async recordHealthCheck(slug: string, { error, etag }: HealthCheckResult): Promise<void> {
    await this.remotes.update(slug, {
      health: error ? 'unhealthy' : 'healthy',
      lastError: error?.replaceAll('\0', '').slice(0, MAX_ERROR_LENGTH),
      etag,
      checkedAt: new Date(),
    });
  }
}

/** Stored ciphertexts are bound to this string, so its format must not change. */
function getAssociatedData(slug: string, origins: string): string {
  return `remote ${slug} ${origins}`;
}
