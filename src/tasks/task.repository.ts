import { Injectable } from '@nestjs/common';
import { isUuid } from '../common/validation.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { READ_LOAD_FAILURE_DURATION } from './sql/read-load-failure-duration.sql.js';
import {
  FIND_GENERATED_CONTEXT,
  FIND_PREVIOUS_TASKS,
  FIND_TASK_BY_MESSAGE_KEY,
  READ_TASK_SIZES,
  READ_TASK_STEPS,
  READ_TASKS,
} from './sql/scoped-reads.sql.js';
import type { StepRecord } from './step-record.js';
import {
  ANONYMOUS_OWNER,
  parseStepRows,
  parseTaskRow,
  type StoredTask,
  type TaskRow,
  type TaskScope,
} from './stored-task.js';
import { getLastMessageEvent } from './task-event.js';

/** The number of previous tasks of a context that `findStepRecord` searches. */
const MAX_SEARCHED_TASKS = 20;

type TaskSize = Pick<StoredTask, 'id' | 'bytes'>;

/** Reads tasks within a scope. A task of another scope is treated as if it did not exist. */
@Injectable()
export class TaskRepository {
  constructor(private readonly database: DatabaseService) {}

  async find(scope: TaskScope, id: string): Promise<StoredTask | undefined> {
    const [task] = await this.findAll(scope, [id]);
    return task;
  }

  /** Like `find`, but leaves the events unparsed. */
  async findRow({ agent, owner }: TaskScope, id: string): Promise<TaskRow | undefined> {
    if (!isUuid(id)) return undefined;
    const [row] = await this.database.read<TaskRow>(READ_TASKS, [agent, owner, [id], true]);
    return row;
  }

  /**
   * @param includeArtifacts If false, some chunk events are omitted, so the artifacts of a
   *   projection are incomplete.
   * @returns The tasks that exist, in the order of `ids`.
   */
  async findAll(
    { agent, owner }: TaskScope,
    ids: string[],
    includeArtifacts = true,
  ): Promise<StoredTask[]> {
    const validIds = [...new Set(ids)].filter(isUuid);
    if (validIds.length === 0) return [];
    const values = [agent, owner, validIds, includeArtifacts];
    const rows = await this.database.read<TaskRow>(READ_TASKS, values);
    const tasksById = new Map(rows.map((row) => [row.id, parseTaskRow(row)]));
    return validIds.flatMap((id) => tasksById.get(id) ?? []);
  }

  /** Finds the task that accepted the message with this key. */
  async findByMessageKey(scope: TaskScope, messageKey: string): Promise<StoredTask | undefined> {
    const values = [scope.agent, scope.owner, messageKey];
    const [row] = await this.database.read<{ id: string }>(FIND_TASK_BY_MESSAGE_KEY, values);
    return row && this.find(scope, row.id);
  }

  /** Finds the latest tasks before `task` in its context that fit in `maxBytes`, oldest first. */
  async findPreviousInContext(
    task: StoredTask,
    limit: number,
    maxBytes: number,
  ): Promise<StoredTask[]> {
    const sizes = await this.listPreviousTasks(task, limit);
    return this.findAll(task, takeUpToBytes(sizes, maxBytes).reverse());
  }

  /** Like `findAll`. @throws RangeError if the tasks total more than `maxBytes`. */
  async findUpToBytes(scope: TaskScope, ids: string[], maxBytes: number): Promise<StoredTask[]> {
    const values = [scope.agent, scope.owner, ids.filter(isUuid)];
    const sizes = await this.database.read<TaskSize>(READ_TASK_SIZES, values);
    if (takeUpToBytes(sizes, maxBytes).length < sizes.length)
      throw new RangeError(`The tasks in referenceTaskIds total more than ${maxBytes} bytes.`);
    return this.findAll(scope, ids);
  }

  /** @returns 0 unless the task's last run failed to load its revision. */
  async getLoadFailureDurationMs(task: StoredTask): Promise<number> {
    const values = [task.id, getLastMessageEvent(task).at];
    const [row] = await this.database.read<{ durationMs: number }>(
      READ_LOAD_FAILURE_DURATION,
      values,
    );
    return row?.durationMs ?? 0;
  }

  /** Reads a task's journal, in commit order. */
  async findSteps(scope: TaskScope, taskId: string): Promise<StepRecord[]> {
    const values = [scope.agent, scope.owner, taskId];
    return parseStepRows(await this.database.read<{ steps: string }>(READ_TASK_STEPS, values));
  }

  /**
   * Finds the latest step record with `key` in another task of the same scope.
   *
   * @param source A task id, or `'conversation'` for the tasks before `task` in its context.
   */
  async findStepRecord(
    task: StoredTask,
    source: string,
    key: string,
  ): Promise<StepRecord | undefined> {
    const candidates =
      source === 'conversation'
        ? await this.listPreviousTasks(task, MAX_SEARCHED_TASKS)
        : [{ id: source }];
    for (const { id } of candidates) {
      if (!isUuid(id)) continue;
      const record = (await this.findSteps(task, id)).findLast((step) => step.key === key);
      if (record) return record;
    }
    return undefined;
  }

  /**
   * Whether the scope's tasks in a context all come from one caller. Anonymous callers share an
   * owner, so for them this holds only if Baton generated the context id, which nobody can guess.
   */
  async isPrivateContext(
    { agent, owner }: TaskScope,
    contextId: string | undefined,
  ): Promise<boolean> {
    if (owner !== ANONYMOUS_OWNER) return true;
    if (!contextId) return false;
    const rows = await this.database.read(FIND_GENERATED_CONTEXT, [agent, owner, contextId]);
    return rows.length > 0;
  }

  /** Lists the tasks before `task` in its context, newest first. */
  private async listPreviousTasks(task: StoredTask, limit: number): Promise<TaskSize[]> {
    if (task.contextIdGenerated || !(await this.isPrivateContext(task, task.contextId))) return [];
    const values = [task.agent, task.owner, task.contextId, task.id, limit];
    return this.database.read(FIND_PREVIOUS_TASKS, values);
  }
}

/** Returns the ids of the longest prefix of `sizes` whose total is at most `maxBytes`. */
function takeUpToBytes(sizes: TaskSize[], maxBytes: number): string[] {
  const ids: string[] = [];
  let totalBytes = 0;
  for (const { id, bytes } of sizes) {
    totalBytes += bytes;
    if (totalBytes > maxBytes) break;
    ids.push(id);
  }
  return ids;
}
