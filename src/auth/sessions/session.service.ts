import { Injectable } from '@nestjs/common';
import { PassportStrategy } from '@nestjs/passport';
import { InjectRepository } from '@nestjs/typeorm';
import { randomBytes } from 'node:crypto';
import { Strategy } from 'passport-custom';
import { LessThan, type Repository } from 'typeorm';
import {
  type CachedLookup,
  ConfigCacheService,
} from '../../infrastructure/database/config-cache.service.js';
import { hashSecret } from '../api-keys/api-key.js';
import { ApiKeyRepository } from '../api-keys/api-key.repository.js';
import {
  createInvalidCredentialError,
  type Credential,
  SESSION_STRATEGY,
  SSO_PREFIX,
} from '../credentials.js';
import { GroupRepository } from '../oidc/group.repository.js';
import type { Principal } from '../principal.js';
import { SessionEntity, type SessionHolder } from './session.entity.js';

export const SESSION_TTL_MS = 8 * 3_600_000;

/** Stores console sessions, and is the Passport strategy that authenticates their cookies. */
@Injectable()
export class SessionService extends PassportStrategy(Strategy, SESSION_STRATEGY) {
  private readonly findByHash: CachedLookup<SessionEntity>;

  constructor(
    @InjectRepository(SessionEntity) private readonly sessions: Repository<SessionEntity>,
    private readonly configCache: ConfigCacheService,
    private readonly apiKeys: ApiKeyRepository,
    private readonly groups: GroupRepository,
  ) {
    super();
    this.findByHash = configCache.createCache(
      async (hash) => (await sessions.findOneBy({ hash })) ?? undefined,
    );
  }

  /** @returns The value of the session cookie. */
  async create(holder: SessionHolder): Promise<string> {
    const secret = ('user' in holder ? SSO_PREFIX : '') + randomBytes(32).toString('hex');
    const expiresAt = new Date(Date.now() + SESSION_TTL_MS);
    await this.sessions.delete({ expiresAt: LessThan(new Date()) });
    await this.sessions.insert({ hash: hashSecret(secret), holder, expiresAt });
    return secret;
  }

  /** Deletes a session and evicts it from the cache of every node. */
  async revoke(secret: string): Promise<void> {
    const hash = hashSecret(secret);
    if (!(await this.findByHash(hash))) return;
    await this.configCache.runConfigTransaction((manager) =>
      manager.delete(SessionEntity, { hash }),
    );
  }

  async validate({ secret }: Credential): Promise<Principal> {
    const session = await this.findByHash(hashSecret(secret));
    const principal = session && (await this.resolvePrincipal(session.holder));
    if (!principal) throw createInvalidCredentialError('The session has ended. Sign in again.');
    const expiresAt = Math.min(session.expiresAt.getTime(), principal.expiresAt ?? Infinity);
    return { ...principal, expiresAt };
  }

  private resolvePrincipal(holder: SessionHolder): Promise<Principal | undefined> {
    return 'user' in holder
      ? this.groups.resolvePrincipal(holder.user)
      : this.apiKeys.findByHash(holder.keyHash);
  }
}
