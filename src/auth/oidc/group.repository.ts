import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { MoreThan, type Repository } from 'typeorm';
import type { Actor } from '../../audit/actor.js';
import { AuditService } from '../../audit/audit.service.js';
import { type Page, toPage } from '../../common/pagination.js';
import {
  type CachedLookup,
  ConfigCacheService,
} from '../../infrastructure/database/config-cache.service.js';
import { hasRole, type Principal } from '../principal.js';
import type { TokenIdentity } from './claims.js';
import { GroupEntity } from './group.entity.js';

@Injectable()
export class GroupRepository {
  private readonly findCachedGroups: CachedLookup<Map<string, GroupEntity>>;

  constructor(
    @InjectRepository(GroupEntity) private readonly groups: Repository<GroupEntity>,
    configCache: ConfigCacheService,
    private readonly audit: AuditService,
  ) {
    this.findCachedGroups = configCache.createCache(
      async () => new Map((await groups.find()).map((group) => [group.name, group])),
    );
  }

  /** A principal has the grants of its token and of its groups, and its groups' highest role. */
  async resolvePrincipal({
    id,
    name,
    agents,
    groups,
    expiresAt,
  }: TokenIdentity): Promise<Principal> {
    const groupsByName = await this.findCachedGroups('all');
    const principal: Principal = { id, name, role: 'caller', agents: [...agents], expiresAt };
    for (const group of groups.flatMap((groupName) => groupsByName?.get(groupName) ?? [])) {
      principal.agents.push(...group.agents);
      if (hasRole(group, principal.role)) principal.role = group.role;
    }
    return principal;
  }

  async list(limit: number, after = ''): Promise<Page<GroupEntity>> {
    const rows = await this.groups.find({
      where: { name: MoreThan(after) },
      order: { name: 'ASC' },
      take: limit + 1,
    });
    return toPage(rows, limit, (group) => group.name);
  }

  async save(actor: Actor, { name, ...details }: GroupEntity): Promise<void> {
    await this.audit.runConfigChange(
      { actor, action: 'group.put', target: name, details },
      (manager) => manager.upsert(GroupEntity, { name, ...details }, ['name']),
    );
  }

  /** @returns false if the group does not exist. */
  delete(actor: Actor, name: string): Promise<boolean> {
    return this.audit.runConfigChange(
      { actor, action: 'group.delete', target: name },
      async (manager) => (await manager.delete(GroupEntity, { name })).affected === 1,
    );
  }
}
