import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { EntityManager, Repository } from 'typeorm';
import { type Page, toPage } from '../common/pagination.js';
import { ConfigCacheService } from '../infrastructure/database/config-cache.service.js';
import type { Actor } from './actor.js';
import { AuditEntity } from './audit.entity.js';

export interface AuditedChange {
  actor: Actor;
  /** A resource and a verb, as in `agent.delete`. */
  action: string;
  target: string;
  details?: object;
}

interface AuditFilter {
  actor?: string;
  action?: string;
  target?: string;
  since?: Date;
  until?: Date;
  /** The search text. */
  q?: string;
}

/** Returns `undefined` or false if it changed nothing. No audit entry is written then. */
type AuditedOperation<T> = (manager: EntityManager) => Promise<T>;

/** Runs every audited change, in one transaction with its audit entry. */
@Injectable()
export class AuditService {
  constructor(
    @InjectRepository(AuditEntity) private readonly entries: Repository<AuditEntity>,
    private readonly configCache: ConfigCacheService,
  ) {}

  /**
   * Runs a configuration change, which invalidates the configuration cache on every node.
   *
   * @param transaction An enclosing configuration transaction to run the change in.
   */
  runConfigChange<T>(
    change: AuditedChange,
    operation: AuditedOperation<T>,
    transaction?: EntityManager,
  ): Promise<T> {
    const auditedOperation = withAuditEntry(change, operation);
    return transaction
      ? auditedOperation(transaction)
      : this.configCache.runConfigTransaction(auditedOperation);
  }

  /** Runs a change that does not affect the configuration cache, such as canceling a task. */
  runOperation<T>(change: AuditedChange, operation: AuditedOperation<T>): Promise<T> {
    return this.entries.manager.transaction(withAuditEntry(change, operation));
  }

  /** Lists the matching entries with an id below `before`, newest first. */
  async searchEntries(
    filter: AuditFilter,
    limit: number,
    before?: string,
  ): Promise<Page<AuditEntity>> {
    const query = this.entries
      .createQueryBuilder('entry')
      .orderBy('entry.id', 'DESC')
      .limit(limit + 1);
    if (filter.actor) query.andWhere('entry.actor_id = :actor');
    if (filter.action) {
      query.andWhere("(entry.action = :action OR split_part(entry.action, '.', 1) = :action)");
    }
    if (filter.target) query.andWhere('entry.target = :target');
    if (filter.since) query.andWhere('entry.createdAt >= :since');
    if (filter.until) query.andWhere('entry.createdAt < :until');
    if (filter.q) {
      query.andWhere(
        "strpos(lower(concat_ws(' ', entry.actor_name, entry.action, entry.target, entry.details)), lower(:q)) > 0",
      );
    }
    if (before) query.andWhere('entry.id < :before');
    const rows = await query.setParameters({ ...filter, before }).getMany();
    return toPage(rows, limit, (entry) => entry.id);
  }
}

function withAuditEntry<T>(
  { actor, action, target, details = {} }: AuditedChange,
  operation: AuditedOperation<T>,
): AuditedOperation<T> {
  return async (manager) => {
    const result = await operation(manager);
    if (result === undefined || result === false) return result;
    await manager.insert(AuditEntity, {
      actorId: actor.id,
      actorName: actor.name,
      address: actor.address,
      action,
      target,
      details: JSON.stringify(details),
    });
    return result;
  };
}
