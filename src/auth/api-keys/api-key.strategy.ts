import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { PassportStrategy } from '@nestjs/passport';
import { Strategy } from 'passport-custom';
import { PeriodicTask } from '../../common/periodic-task.js';
import { DatabaseService } from '../../infrastructure/database/database.service.js';
import { API_KEY_STRATEGY, type Credential } from '../credentials.js';
import type { Principal } from '../principal.js';
import { ApiKeyRepository } from './api-key.repository.js';

const FLUSH_INTERVAL_MS = 2000;

const UPDATE_LAST_USED = {
  name: 'note-key-use',
  text: `UPDATE api_keys SET last_used_at = now()
    WHERE id = ANY (ARRAY(SELECT id FROM api_keys WHERE id = ANY ($1::uuid[]) FOR UPDATE SKIP LOCKED))`,
};

/** Authenticates API keys. `last_used_at` is updated in batches, so no request waits for it. */
@Injectable()
export class ApiKeyStrategy
  extends PassportStrategy(Strategy, API_KEY_STRATEGY)
  implements OnModuleInit, OnModuleDestroy
{
  private readonly usedKeyIds = new Set<string>();
  private readonly flushTask = new PeriodicTask('Updating last_used_at of API keys', () =>
    this.flushLastUsed(),
  );

  constructor(
    private readonly apiKeys: ApiKeyRepository,
    private readonly database: DatabaseService,
  ) {
    super();
  }

  onModuleInit(): void {
    this.flushTask.start(FLUSH_INTERVAL_MS);
  }

  onModuleDestroy(): void {
    this.flushTask.stop();
    this.flushTask.runNow();
  }

  async validate({ secret }: Credential): Promise<Principal | undefined> {
    const principal = await this.apiKeys.findPrincipal(secret);
    if (principal) this.usedKeyIds.add(principal.keyId);
    return principal;
  }

  private async flushLastUsed(): Promise<void> {
    const keyIds = [...this.usedKeyIds];
    this.usedKeyIds.clear();
    if (keyIds.length > 0) await this.database.write(UPDATE_LAST_USED, [keyIds]);
  }
}
