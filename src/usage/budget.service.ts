import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { MoreThan, type Repository } from 'typeorm';
import type { Actor } from '../audit/actor.js';
import { AuditService } from '../audit/audit.service.js';
import { Batcher } from '../common/batcher.js';
import { NotFoundError } from '../common/errors.js';
import { type Page, toPage } from '../common/pagination.js';
import { isUuid } from '../common/validation.js';
import {
  type CachedLookup,
  ConfigCacheService,
} from '../infrastructure/database/config-cache.service.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { reserveWithinBudgets } from './budgeted-reservations.js';
import { BudgetEntity } from './entities/budget.entity.js';
import { ModelUsageRepository, type UsageRecord } from './model-usage.repository.js';

/** Stores and enforces the model usage budget of each task owner. */
@Injectable()
export class BudgetService {
  /** Returns null for an owner without a budget, so that the configuration cache keeps the miss. */
  readonly find: CachedLookup<BudgetEntity | null>;

  /** One transaction at a time, so that requests which wait for a lock do not exhaust the pool. */
  private readonly reserveBatcher = new Batcher(
    (estimates: UsageRecord[]) =>
      this.database.runTransaction((transaction) => reserveWithinBudgets(transaction, estimates)),
    { maxItems: 200 },
  );

  constructor(
    @InjectRepository(BudgetEntity) private readonly budgets: Repository<BudgetEntity>,
    configCache: ConfigCacheService,
    private readonly database: DatabaseService,
    private readonly modelUsage: ModelUsageRepository,
    private readonly audit: AuditService,
  ) {
    this.find = configCache.createCache((owner) => budgets.findOneBy({ owner }));
  }

  /**
   * Checks the owner's budget and records `estimate`, atomically. It may be retried.
   *
   * @param estimate The request that is about to be sent.
   * @returns An error message if the owner's budget does not allow it, otherwise `undefined`.
   */
  async reserveUsage(estimate: UsageRecord): Promise<string | undefined> {
    if (await this.find(estimate.owner)) return this.reserveBatcher.add(estimate);
    await this.modelUsage.reserveUsage(estimate);
    return undefined;
  }

  async list(limit: number, after = ''): Promise<Page<BudgetEntity>> {
    const where = { owner: MoreThan(after) };
    const rows = await this.budgets.find({ where, order: { owner: 'ASC' }, take: limit + 1 });
    return toPage(rows, limit, (budget) => budget.owner);
  }

  /** @throws NotFoundError if `owner` has the form of a client's id, and there is no such client. */
  async save(actor: Actor, { owner, ...details }: BudgetEntity): Promise<void> {
    await this.audit.runConfigChange(
      { actor, action: 'budget.put', target: owner, details },
      async (manager) => {
        if (isUuid(owner) && !(await manager.exists('clients', { where: { id: owner } }))) {
          throw new NotFoundError('client-not-found', `There is no client ${owner}.`);
        }
        return manager.upsert(BudgetEntity, { owner, ...details }, ['owner']);
      },
    );
  }

  /** @returns false if the owner has no budget. */
  delete(actor: Actor, owner: string): Promise<boolean> {
    return this.audit.runConfigChange(
      { actor, action: 'budget.delete', target: owner },
      async (manager) => (await manager.delete(BudgetEntity, { owner })).affected === 1,
    );
  }
}
