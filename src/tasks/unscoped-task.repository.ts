import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, type Repository } from 'typeorm';
import { type Page, toPage } from '../common/pagination.js';
import { isUuid } from '../common/validation.js';
import { State } from '../protocol/states.js';
import { TaskHandoverEntity } from './entities/task-handover.entity.js';
import { SQL_HAS_RARE_STATE, TaskEntity } from './entities/task.entity.js';
import type { StoredTask } from './stored-task.js';
import { createTaskNotFoundError } from './task-errors.js';
import { TaskRepository } from './task.repository.js';

export const MAX_DESCENDANTS = 500;
const MAX_HANDOVERS = 200;

/** The properties that can be filtered by equality, the most selective first. */
const FILTER_PROPERTIES = ['parentId', 'contextId', 'state', 'owner', 'agent'] as const;

const SQL_BY_SCHEDULING_STATE = {
  queued: 't.queued_at IS NOT NULL',
  running: 't.lease_until IS NOT NULL',
};
const SQL_IS_ACTIVE = `(${SQL_BY_SCHEDULING_STATE.queued} OR ${SQL_BY_SCHEDULING_STATE.running})`;

/** `place` and `roots` are named after the admin API's query parameters. */
export interface AdminTaskFilter {
  parentId?: string;
  contextId?: string;
  state?: State;
  owner?: string;
  agent?: string;
  /** The scheduling state: whether the task waits for a worker or is leased to one. */
  place?: 'queued' | 'running';
  /** Excludes child tasks. */
  roots?: boolean;
}

/** Reads tasks of every scope. It must never serve a caller's own request. */
@Injectable()
export class UnscopedTaskRepository {
  constructor(
    @InjectRepository(TaskEntity) private readonly taskEntities: Repository<TaskEntity>,
    @InjectRepository(TaskHandoverEntity)
    private readonly handovers: Repository<TaskHandoverEntity>,
    private readonly tasks: TaskRepository,
  ) {}

  /** Lists matching tasks without their events, newest first. */
  async search(
    filter: AdminTaskFilter,
    limit: number,
    beforeId?: string,
  ): Promise<Page<TaskEntity>> {
    const { state, place: schedulingState } = filter;
    const isActive =
      schedulingState !== undefined || state === State.submitted || state === State.working;
    const isRareState = state !== undefined && !isActive && state !== State.completed;
    const properties = FILTER_PROPERTIES.filter((property) => filter[property]);
    const leadingProperty = isActive
      ? undefined
      : properties.find((property) => property !== 'state' || isRareState);

    const query = this.taskEntities.createQueryBuilder('t');
    for (const property of properties) {
      const value = filter[property];
      if (property === leadingProperty) {
        // Unaided, the planner scans all tasks in id order until it has enough matches. Sorting by
        // the most selective filter first selects its index. With a plain `=`, the planner would
        // drop that column from the sort.
        query.andWhere(`t.${property} = ANY (:leadingValues)`, { leadingValues: [value] });
        query.addOrderBy(`t.${property}`, 'DESC');
      } else {
        query.andWhere(`t.${property} = :${property}`, { [property]: value });
      }
    }
    if (isRareState) query.andWhere(SQL_HAS_RARE_STATE);
    if (isActive) {
      query.andWhere(schedulingState ? SQL_BY_SCHEDULING_STATE[schedulingState] : SQL_IS_ACTIVE);
    }
    if (filter.roots) query.andWhere('t.parent_id IS NULL');
    if (beforeId) query.andWhere('t.id < :beforeId', { beforeId });
    // Sorting ids as text matches no index, so the few active tasks are found through their partial
    // indexes and then sorted.
    query.addOrderBy(isActive ? 't.id::text COLLATE "C"' : 't.id', 'DESC').limit(limit + 1);
    return toPage(await query.getMany(), limit, (task) => task.id);
  }

  async find(id: string): Promise<TaskEntity | undefined> {
    if (!isUuid(id)) return undefined;
    return (await this.taskEntities.findOneBy({ id })) ?? undefined;
  }

  /** @throws NotFoundError if there is no such task. */
  async findOrFail(id: string): Promise<TaskEntity> {
    const entity = await this.find(id);
    if (!entity) throw createTaskNotFoundError(id);
    return entity;
  }

  /** @throws NotFoundError if the task has been deleted since `entity` was read. */
  async loadEvents(entity: TaskEntity, includeArtifacts = true): Promise<StoredTask> {
    const [task] = await this.tasks.findAll(entity, [entity.id], includeArtifacts);
    if (!task) throw createTaskNotFoundError(entity.id);
    return task;
  }

  /** Follows `parentId` to the topmost task that still exists. */
  async findRootId(task: TaskEntity): Promise<string> {
    const parent = task.parentId ? await this.find(task.parentId) : undefined;
    return parent ? this.findRootId(parent) : (task.parentId ?? task.id);
  }

  /** Lists up to `MAX_DESCENDANTS` descendants, breadth first. */
  async listDescendants(id: string): Promise<TaskEntity[]> {
    const descendants: TaskEntity[] = [];
    let parentIds = [id];
    while (parentIds.length > 0 && descendants.length < MAX_DESCENDANTS) {
      const children = await this.taskEntities.find({
        where: { parentId: In(parentIds) },
        order: { parentId: 'ASC', id: 'ASC' },
        take: MAX_DESCENDANTS - descendants.length,
      });
      descendants.push(...children);
      parentIds = children.map((child) => child.id);
    }
    return descendants;
  }

  /** Lists the latest `MAX_HANDOVERS` handovers, oldest first. */
  async listHandovers(taskId: string): Promise<TaskHandoverEntity[]> {
    const handovers = await this.handovers.find({
      where: { taskId },
      order: { epoch: 'DESC' },
      take: MAX_HANDOVERS,
    });
    return handovers.reverse();
  }
}
