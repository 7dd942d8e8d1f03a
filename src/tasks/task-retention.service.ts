import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { PeriodicTask } from '../common/periodic-task.js';
import { Settings } from '../infrastructure/config/settings.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { ShutdownService } from '../infrastructure/lifecycle/shutdown.service.js';
import { isTerminal, STATES } from '../protocol/states.js';
import { PRUNE_TASKS } from './sql/prune-tasks.sql.js';
import { getMinTaskId } from './task-id.js';

const MAX_INTERVAL_MS = 60_000;

/**
 * Deletes tasks that finished more than `BATON_RETENTION_MS` ago, if that is set. A task is kept
 * while one of its webhooks is active, or its parent or its retry exists and has not completed.
 */
@Injectable()
export class TaskRetentionService implements OnApplicationBootstrap {
  constructor(
    private readonly database: DatabaseService,
    private readonly shutdown: ShutdownService,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    const retentionMs = this.settings.env.BATON_RETENTION_MS;
    if (retentionMs === undefined) return;
    const periodicTask = new PeriodicTask('Deleting expired tasks', () =>
      this.pruneTasks(Date.now() - retentionMs),
    );
    periodicTask.start(Math.min(retentionMs, MAX_INTERVAL_MS));
  }

  private async pruneTasks(cutoffMs: number): Promise<void> {
    const filters = [getMinTaskId(cutoffMs), new Date(cutoffMs), STATES.filter(isTerminal)];
    let afterId = getMinTaskId(0);
    while (!this.shutdown.isShuttingDown) {
      const [lastRow] = await this.database.write<{ id: string }>(PRUNE_TASKS, [
        afterId,
        ...filters,
      ]);
      if (!lastRow) return;
      afterId = lastRow.id;
    }
  }
}
