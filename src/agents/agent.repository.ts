import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, LessThan, MoreThan, type Repository } from 'typeorm';
import type { ModuleCode } from '../agent-kinds/module/module-code.js';
import type { Actor } from '../audit/actor.js';
import { AuditService } from '../audit/audit.service.js';
import { ConflictError } from '../common/errors.js';
import { type Page, toPage } from '../common/pagination.js';
import { SLUG_PATTERN } from '../common/validation.js';
import { assertNoDependents } from '../connections/dependents.js';
import { LocalMcpServerService } from '../connections/local-mcp-server.service.js';
import {
  type CachedLookup,
  ConfigCacheService,
} from '../infrastructure/database/config-cache.service.js';
import { TOOL_NAME_SEPARATOR, TOOL_OWNER_LENGTH } from '../protocol/tool-names.js';
import { AgentDeletionEntity } from './agent-deletion.entity.js';
import { assertDependenciesExist, listDependencyLabels } from './agent-dependencies.js';
import { AgentEntity } from './agent.entity.js';
import { insertCode } from './code/code.repository.js';
import { indexAgent } from './directory/directory-indexer.js';
import { tokenizeQuery } from './directory/tokenizer.js';
import { RemoteEntity } from './remotes/remote.entity.js';
import { RevisionEntity } from './revision.entity.js';
import type { NewRevision, RegisteredAgent, Revision } from './revision.js';

const SEARCH_CONDITION = `(strpos(agent.slug, lower(:searchText)) > 0
  OR agent.slug IN (SELECT slug FROM directory WHERE words @@ to_tsquery('english', :words)))`;

export interface Registration {
  revision: NewRevision;
  /** If `undefined`, an existing agent keeps its value and a new agent is enabled. */
  enabled?: boolean;
  remote?: RemoteEntity;
  /** The code that `revision.codeDigest` identifies. */
  code?: ModuleCode;
  /** The id of the revision that must still be current. Only a card refresh sets it. */
  expectedRevisionId?: string;
}

@Injectable()
export class AgentRepository {
  /** Finds an agent by slug, through the configuration cache. */
  readonly find: CachedLookup<RegisteredAgent>;
  /** Finds a revision by id, through the configuration cache. */
  readonly findRevision: CachedLookup<Revision>;
  /** Finds the slugs of the agents that a tool name could belong to, through the same cache. */
  readonly findToolOwners: CachedLookup<string[]>;
  private deletionListener?: () => Promise<void>;

  constructor(
    @InjectRepository(AgentEntity) private readonly agents: Repository<AgentEntity>,
    @InjectRepository(RevisionEntity) private readonly revisions: Repository<RevisionEntity>,
    configCache: ConfigCacheService,
    private readonly audit: AuditService,
    private readonly localMcpServers: LocalMcpServerService,
  ) {
    this.findToolOwners = configCache.createCache(async (toolName) => {
      const rows: { slug: string }[] = await agents.query(
        'SELECT slug FROM agents WHERE slug = $1 OR starts_with($1, left(slug, $2) || $3)',
        [toolName, TOOL_OWNER_LENGTH, TOOL_NAME_SEPARATOR],
      );
      return rows.map(({ slug }) => slug);
    });
    this.find = configCache.createCache((slug) => findAgent(agents.manager, slug));
    this.findRevision = configCache.createCache(
      async (id) => (await revisions.findOneBy({ id })) ?? undefined,
    );
  }

  /** @param searchText A substring of the slug, or words of the card. */
  async list(limit: number, after = '', searchText = ''): Promise<Page<RegisteredAgent>> {
    const words = tokenizeQuery(searchText).join(' & ');
    const rows = await selectAgentsWithRevision(this.agents.manager)
      .where({ slug: MoreThan(after) })
      .andWhere(searchText ? SEARCH_CONDITION : 'true', { searchText, words })
      .orderBy('agent.slug')
      .limit(limit + 1)
      .getMany();
    return toPage(rows, limit, (agent) => agent.slug);
  }

  /** Lists the revisions with a number below `before`, newest first. */
  async listRevisions(slug: string, limit: number, before = 2 ** 31 - 1): Promise<Page<Revision>> {
    const where = { slug, number: LessThan(before) };
    const rows = await this.revisions.find({ where, order: { number: 'DESC' }, take: limit + 1 });
    return toPage(rows, limit, (revision) => revision.number);
  }

  async isEmpty(): Promise<boolean> {
    return !(await this.revisions.exists());
  }

  /**
   * Stores a revision and makes it the agent's current one.
   *
   * @param transaction An enclosing configuration transaction. A caller that passes one must call
   *   `assertDependenciesExist` before it commits.
   * @throws ConflictError if `expectedRevisionId` is no longer the current revision.
   */
  save(
    actor: Actor,
    { revision, enabled, remote, code, expectedRevisionId }: Registration,
    transaction?: EntityManager,
  ): Promise<{ agent: RegisteredAgent; created: boolean }> {
    const { slug } = revision;
    const { kind, access } = revision.definition;
    const details = { revision: 0, kind, access, enabled, codeDigest: code?.digest };
    return this.audit.runConfigChange(
      { actor, action: expectedRevisionId ? 'agent.refresh' : 'agent.put', target: slug, details },
      async (manager) => {
        const existing = await findAgent(manager, slug);
        if (expectedRevisionId && existing?.revision.id !== expectedRevisionId) {
          throw new ConflictError(
            'concurrent-modification',
            `The agent "${slug}" was modified concurrently.`,
          );
        }
        if (!transaction) await this.assertDependenciesExist(revision, manager);
        const lastNumber = await manager.maximum(RevisionEntity, 'number', { slug });
        const now = new Date();
        const agent = {
          slug,
          enabled: enabled ?? existing?.enabled ?? true,
          concurrency: revision.definition.concurrency ?? null,
          kind,
          dependencyLabels: listDependencyLabels(revision.definition),
          createdAt: existing?.createdAt ?? now,
          revision: { ...revision, number: (lastNumber ?? 0) + 1, createdAt: now },
        };
        details.revision = agent.revision.number;
        if (code) await insertCode(manager, code);
        await manager.save(RevisionEntity, agent.revision);
        await manager.upsert(AgentEntity, { ...agent, revision: { id: revision.id } }, ['slug']);
        if (remote) await manager.upsert(RemoteEntity, remote, ['slug']);
        else await manager.delete(RemoteEntity, { slug });
        await indexAgent(manager, agent.revision);
        return { agent, created: !existing };
      },
      transaction,
    );
  }

  /** @throws ValidationError if the revision references an unregistered agent or connection. */
  assertDependenciesExist(revision: NewRevision, manager = this.agents.manager): Promise<void> {
    return assertDependenciesExist(manager, revision, this.localMcpServers.servers.keys());
  }

  /** @returns `undefined` if the agent does not exist. */
  setEnabled(actor: Actor, slug: string, enabled: boolean): Promise<RegisteredAgent | undefined> {
    const action = enabled ? 'agent.enable' : 'agent.disable';
    return this.audit.runConfigChange({ actor, action, target: slug }, async (manager) => {
      await manager.update(AgentEntity, { slug }, { enabled });
      return findAgent(manager, slug);
    });
  }

  /**
   * Deletes an agent with its grants, and records the deletion so that its tasks are canceled.
   *
   * @returns false if the agent does not exist.
   * @throws ConflictError if another agent depends on it.
   */
  async delete(actor: Actor, slug: string): Promise<boolean> {
    const isDeleted = await this.audit.runConfigChange(
      { actor, action: 'agent.delete', target: slug },
      async (manager) => {
        const existing = await findAgent(manager, slug);
        await manager.delete(AgentEntity, { slug });
        await assertNoDependents(manager, 'agent', slug);
        if (!existing) return false;
        for (const table of ['clients', 'groups']) {
          await manager.query(
            `UPDATE ${table} SET agents = array_remove(agents, $1) WHERE $1 = ANY (agents)`,
            [slug],
          );
        }
        const deletion = { slug, lastRevision: existing.revision.number, deletedAt: () => 'now()' };
        await manager.upsert(AgentDeletionEntity, deletion, ['slug']);
        return true;
      },
    );
    if (isDeleted) await this.deletionListener?.();
    return isDeleted;
  }

  /** @param listener Runs after this node has committed a deletion. It must not reject. */
  setDeletionListener(listener: () => Promise<void>): void {
    this.deletionListener = listener;
  }
}

function selectAgentsWithRevision(manager: EntityManager) {
  return manager
    .createQueryBuilder(AgentEntity, 'agent')
    .innerJoinAndSelect('agent.revision', 'revision');
}

async function findAgent(
  manager: EntityManager,
  slug: string,
): Promise<RegisteredAgent | undefined> {
  if (!SLUG_PATTERN.test(slug)) return undefined;
  return (await selectAgentsWithRevision(manager).where({ slug }).getOne()) ?? undefined;
}
