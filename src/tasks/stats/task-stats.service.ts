import { type BeforeApplicationShutdown, Injectable, type OnModuleInit } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { PeriodicTask } from '../../common/periodic-task.js';
import { withTimeout } from '../../common/timeout.js';
import { DatabaseService } from '../../infrastructure/database/database.service.js';
import { metrics } from '../../infrastructure/telemetry/metrics.js';
import { formatState, State } from '../../protocol/states.js';
import { addDuration } from './duration-histogram.js';
import type { TaskStatsEntity } from './task-stats.entity.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const FLUSH_INTERVAL_MS = 1000;
/** The `agent` of the rows that hold the totals of all agents. */
const ALL_AGENTS = '';

// A process writes only its own rows, and writes totals instead of increments, so a retry is safe.
const SAVE_STATS = {
  name: 'save-activity',
  text: `
    INSERT INTO activity SELECT * FROM json_populate_recordset(NULL::activity, $1)
    ON CONFLICT (agent, at, process) DO UPDATE SET
      completed = excluded.completed, failed = excluded.failed,
      other = excluded.other, queued = excluded.queued, durations = excluded.durations`,
};

/**
 * Counts finished tasks for the metrics and the overview, so that neither has to scan `tasks`. A
 * crash loses the counts of the last second.
 */
@Injectable()
export class TaskStatsService implements OnModuleInit, BeforeApplicationShutdown {
  private readonly processId = randomUUID();
  private readonly currentRowsByAgent = new Map<string, TaskStatsEntity>();
  private dirtyRows = new Set<TaskStatsEntity>();
  private readonly flushTask = new PeriodicTask('Saving task statistics', () => this.flushRows());

  constructor(private readonly database: DatabaseService) {}

  onModuleInit(): void {
    this.flushTask.start(FLUSH_INTERVAL_MS);
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.flushTask.stop();
    await withTimeout(this.flushRows(), FLUSH_INTERVAL_MS, () => {}).catch(() => {});
  }

  /** @param durationMs The time since the task's last message. A cancellation has none. */
  recordFinishedTask(agent: string, state: State, durationMs?: number): void {
    metrics.tasks.inc({ agent, state: formatState(state) });
    const column = getCounterColumn(state);
    const totals = this.getRowForUpdate(ALL_AGENTS, MINUTE_MS);
    totals[column]++;
    this.getRowForUpdate(agent, HOUR_MS)[column]++;
    if (durationMs === undefined) return;
    metrics.taskSeconds.observe(durationMs / 1000);
    addDuration(totals.durations, durationMs);
  }

  recordQueueDepth(taskCount: number): void {
    if (taskCount === 0) return;
    const totals = this.getRowForUpdate(ALL_AGENTS, MINUTE_MS);
    totals.queued = Math.max(totals.queued, taskCount);
  }

  /** Returns the agent's row for the current period, and marks it for the next flush. */
  private getRowForUpdate(agent: string, periodMs: number): TaskStatsEntity {
    const now = Date.now();
    let row = this.currentRowsByAgent.get(agent);
    if (!row || now >= row.at.getTime() + periodMs) {
      row = {
        agent,
        at: new Date(now - (now % periodMs)),
        process: this.processId,
        completed: 0,
        failed: 0,
        other: 0,
        queued: 0,
        durations: [],
      };
      this.currentRowsByAgent.set(agent, row);
    }
    this.dirtyRows.add(row);
    return row;
  }

  private async flushRows(): Promise<void> {
    const rows = [...this.dirtyRows];
    if (rows.length === 0) return;
    this.dirtyRows = new Set();
    try {
      await this.database.write(SAVE_STATS, [JSON.stringify(rows)]);
    } catch (error) {
      for (const row of rows) this.dirtyRows.add(row);
      throw error;
    }
  }
}

function getCounterColumn(state: State): 'completed' | 'failed' | 'other' {
  if (state === State.completed) return 'completed';
  return state === State.failed ? 'failed' : 'other';
}
