import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { EntityManager, Repository } from 'typeorm';
import type { ModuleCode, SourceFile } from '../../agent-kinds/module/module-code.js';
import type { Actor } from '../../audit/actor.js';
import { AuditService } from '../../audit/audit.service.js';
import { ConfigCacheService } from '../../infrastructure/database/config-cache.service.js';
import { translateDatabaseError } from '../../infrastructure/database/database-errors.js';
import { AgentEntity } from '../agent.entity.js';
import type { Revision } from '../revision.js';
import { CodeEntity } from './code.entity.js';

/** A node without `BATON_AGENTS_DIR` must not replace a user's module with an example of its name. */
const SQL_LACKS_CODE = `agent.slug = ANY (:slugs)
  AND NOT EXISTS (SELECT FROM agent_revisions WHERE slug = agent.slug AND code_digest = :digest)
  AND NOT EXISTS (
    SELECT FROM agent_code WHERE digest = revision.code_digest AND :isExample AND NOT is_example)`;

/** Copies the revisions $1 with the code $2, and makes the copies current. */
const COPY_REVISIONS_SQL = `
  WITH copies AS (
    INSERT INTO agent_revisions (id, slug, number, definition, code_digest)
    SELECT gen_random_uuid(), slug, number + 1, definition, $2 FROM agent_revisions WHERE id = ANY ($1)
    RETURNING id, slug
  )
  UPDATE agents SET revision_id = copies.id FROM copies WHERE agents.slug = copies.slug`;

export async function insertCode(manager: EntityManager, code: ModuleCode): Promise<void> {
  await manager.createQueryBuilder().insert().into(CodeEntity).values(code).orIgnore().execute();
}

export function getModuleName({ definition }: Revision): string | undefined {
  return definition.kind === 'module' ? definition.config.module : undefined;
}

@Injectable()
export class CodeRepository {
  constructor(
    @InjectRepository(CodeEntity) private readonly code: Repository<CodeEntity>,
    private readonly configCache: ConfigCacheService,
    private readonly audit: AuditService,
  ) {}

  async getFiles(digest: string): Promise<SourceFile[]> {
    try {
      return (await this.code.findOneByOrFail({ digest })).files;
    } catch (error) {
      throw translateDatabaseError(error);
    }
  }

  /** Lists the current revision of every module agent. */
  async listModuleRevisions(): Promise<Revision[]> {
    const agents = await selectModuleAgents(this.code.manager).getMany();
    return agents.map((agent) => agent.revision);
  }

  /** Lists the current revisions of those agents in `slugs` that never had the code. */
  async listRevisionsLackingCode(
    slugs: string[],
    { digest, isExample }: ModuleCode,
    manager = this.code.manager,
  ): Promise<Revision[]> {
    const query = selectModuleAgents(manager).andWhere(SQL_LACKS_CODE, {
      slugs,
      digest,
      isExample,
    });
    return (await query.getMany()).map((agent) => agent.revision);
  }

  /**
   * Gives a new revision with `code` to each agent in `slugs` that still uses `module`, and never
   * had that code. The transaction's lock makes concurrent calls create one revision.
   *
   * @returns The number of new revisions.
   */
  registerCode(actor: Actor, slugs: string[], module: string, code: ModuleCode): Promise<number> {
    return this.configCache.runConfigTransaction(async (manager) => {
      const candidates = await this.listRevisionsLackingCode(slugs, code, manager);
      const revisions = candidates.filter((revision) => getModuleName(revision) === module);
      await insertCode(manager, code);
      await manager.query(COPY_REVISIONS_SQL, [revisions.map(({ id }) => id), code.digest]);
      for (const { slug, number } of revisions) {
        const details = { revision: number + 1, codeDigest: code.digest };
        const change = { actor, action: 'agent.code', target: slug, details };
        await this.audit.runConfigChange(change, () => Promise.resolve(true), manager);
      }
      return revisions.length;
    });
  }
}

function selectModuleAgents(manager: EntityManager) {
  return manager
    .createQueryBuilder(AgentEntity, 'agent')
    .innerJoinAndSelect('agent.revision', 'revision')
    .where({ kind: 'module' });
}
