import { Injectable } from '@nestjs/common';
import { Batcher } from '../common/batcher.js';
import { parseJson } from '../common/json.js';
import { isUuid } from '../common/validation.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { isTerminal } from '../protocol/states.js';
import type { Task } from '../protocol/types.js';
import {
  MIN_SNAPSHOT_EVENTS,
  readSnapshots,
  type SnapshotRequest,
} from './sql/read-snapshots.sql.js';
import { parseEventRows, type StoredTask, type TaskScope } from './stored-task.js';
import { limitHistory, type ProjectionOptions, projectTask } from './task-projection.js';
import { TaskRepository } from './task.repository.js';

/** A snapshot saves the overhead of each event, which is negligible in a task larger than this. */
const MAX_SNAPSHOT_BYTES = 8 * 1024 * 1024;

const SAVE_SNAPSHOT = {
  name: 'save-snapshot',
  text: `INSERT INTO task_snapshots SELECT id, $2 FROM tasks WHERE id = $1 FOR KEY SHARE
    ON CONFLICT DO NOTHING`,
};

/** Reads tasks in their A2A form, and caches the projection of finished tasks with many events. */
@Injectable()
export class TaskSnapshotRepository {
  private readonly readBatcher = new Batcher(
    (requests: SnapshotRequest[]) => readSnapshots(this.database, requests),
    { maxItems: 32 },
  );

  constructor(
    private readonly database: DatabaseService,
    private readonly tasks: TaskRepository,
  ) {}

  async findProjection(
    scope: TaskScope,
    id: string,
    options: ProjectionOptions,
  ): Promise<Task | undefined> {
    const row = isUuid(id) ? await this.readBatcher.add([scope, id]) : undefined;
    if (!row) return undefined;
    if (row.snapshot) return limitHistory(parseJson(row.snapshot) as Task, options);
    if (row.events) {
      return projectTask({ id, contextId: row.contextId }, parseEventRows(row.events), options);
    }
    const largeTask = await this.tasks.find(scope, id);
    return largeTask && projectTask(largeTask, largeTask.events, options);
  }

  /**
   * Stores the projection of a finished task if its size makes that worthwhile. The snapshot is
   * only a cache: the events are kept, and without it they are projected on each read.
   *
   * @param size The task's size after its last run.
   */
  async saveSnapshot(task: StoredTask, size: Pick<StoredTask, 'seq' | 'bytes'>): Promise<void> {
    if (size.seq < MIN_SNAPSHOT_EVENTS || size.bytes > MAX_SNAPSHOT_BYTES) return;
    const current = await this.tasks.find(task, task.id);
    if (!current || !isTerminal(current.state)) return;
    const snapshot = JSON.stringify(projectTask(current, current.events));
    await this.database.write(SAVE_SNAPSHOT, [current.id, snapshot]);
  }
}
