import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository, SelectQueryBuilder } from 'typeorm';
import { z } from 'zod';
import { type Page, toPage } from '../common/pagination.js';
import { isUuid } from '../common/validation.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import type { State } from '../protocol/states.js';
import { SQL_IS_LISTED, TaskEntity } from './entities/task.entity.js';
import type { StoredTask, TaskScope } from './stored-task.js';
import { TaskRepository } from './task.repository.js';

/** A page ends early with the task that takes it past this size. */
const PAGE_BYTES = 32 * 1024 * 1024;

const total = {
  name: 'count-tasks',
  text: 'SELECT coalesce(sum(change), 0)::integer AS total FROM task_counts WHERE agent = $1 AND owner = $2',
};

const merge = {
  name: 'merge-task-counts',
  text: `
    WITH gone AS (
      DELETE FROM task_counts WHERE (agent, owner) IN (
        SELECT agent, owner FROM task_counts WHERE (SELECT pg_try_advisory_xact_lock(hashtext('task_counts')))
        GROUP BY agent, owner HAVING count(*) > 1)
      RETURNING *
    )
    INSERT INTO task_counts (agent, owner, change) SELECT agent, owner, sum(change) FROM gone GROUP BY agent, owner`,
};

export const taskIdSchema = z.string().refine(isUuid);
/** The time of a task's status, in milliseconds, and its id. */
export const taskListPositionSchema = z.tuple([z.int().min(0).max(1e14), taskIdSchema]);

export interface TaskFilter {
  contextId?: string;
  state?: State;
  since?: Date;
}

export interface TaskListQuery extends TaskFilter {
  limit: number;
  after?: z.infer<typeof taskListPositionSchema>;
  artifacts: boolean;
}

/** Lists a caller's tasks. Filters come in any combination, so these queries are planned afresh each time. */
@Injectable()
export class TaskListRepository {
  constructor(
    @InjectRepository(TaskEntity) private readonly tasks: Repository<TaskEntity>,
    private readonly reader: TaskRepository,
    private readonly database: DatabaseService,
  ) {}

  /** Leaves each scope one row in `task_counts`. */
  async mergeCounts(): Promise<void> {
    await this.database.write(merge);
  }

  /** A caller's own tasks, the most recently updated first. */
  async list(
    scope: TaskScope,
    listing: TaskListQuery,
  ): Promise<Page<StoredTask> & { total: number }> {
    if (!(await this.reader.isPrivateContext(scope, listing.contextId)))
      return { items: [], total: 0 };
    const matching = () => this.filtered(scope, listing).andWhere(SQL_IS_LISTED);

    const page = matching()
      .select(['t.id AS id', 't.status_at AS at'])
      .addSelect(listing.artifacts ? 't.bytes' : OUTLINE_BYTES, 'bytes')
      .orderBy('t.status_at', 'DESC')
      .addOrderBy('t.id', 'DESC')
      .limit(listing.limit + 1);
    if (listing.after) {
      const [at, id] = listing.after;
      page.andWhere('(t.status_at, t.id) < (:at, :id)', { at: new Date(at), id });
    }
    const narrowed = listing.contextId ?? listing.state ?? listing.since;
    const [rows, count] = await Promise.all([
      page.getRawMany<{ id: string; at: Date; bytes: number }>(),
      narrowed
        ? matching().select('count(*)::integer', 'total').getRawOne<{ total: number }>()
        : this.database
            .read<{ total: number }>(total, [scope.agent, scope.owner])
            .then(([row]) => row),
    ]);

    let bytes = 0;
    const filled = rows.findIndex((row) => (bytes += row.bytes) > PAGE_BYTES) + 1 || Infinity;
    const cut = toPage(rows, Math.min(listing.limit, filled), (row) => [row.at.getTime(), row.id]);
    const items = await this.reader.findAll(
      scope,
      cut.items.map((row) => row.id),
      listing.artifacts,
    );
    return { ...cut, items, total: count?.total ?? 0 };
  }

  private filtered(
    { agent, owner }: TaskScope,
    { contextId, state, since }: TaskFilter,
  ): SelectQueryBuilder<TaskEntity> {
    const query = this.tasks.createQueryBuilder('t').where({ agent, owner });
    if (contextId) query.andWhere('t.context_id = :contextId', { contextId });
    if (state) query.andWhere('t.state = :state', { state });
    if (since) query.andWhere('t.status_at >= :since', { since });
    return query;
  }
}

const OUTLINE_BYTES =
  '(SELECT sum(octet_length(events))::integer FROM task_events WHERE task_id = t.id AND outline)';
