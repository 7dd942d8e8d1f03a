import {
  type BeforeApplicationShutdown,
  Injectable,
  type OnApplicationBootstrap,
  Optional,
} from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { PeriodicTask } from '../common/periodic-task.js';
import { withTimeout } from '../common/timeout.js';
import { TaskRunnerService } from '../execution/task-runner.service.js';
import { Settings } from '../infrastructure/config/settings.js';
import { VERSION } from '../infrastructure/config/version.js';
import { DatabaseService } from '../infrastructure/database/database.service.js';
import { NODE_NAME } from '../infrastructure/lifecycle/node-name.js';
import { TaskStatsService } from '../tasks/stats/task-stats.service.js';

export const HEARTBEAT_INTERVAL_MS = 5000;
const PRUNE_INTERVAL_MS = 600_000;
const DEREGISTER_TIMEOUT_MS = 1000;

const UPSERT_NODE = {
  name: 'note-presence',
  text: `INSERT INTO nodes (id, name, role, version, slots, running) VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (id) DO UPDATE SET running = excluded.running, seen_at = now()`,
};

const DELETE_NODE = { name: 'leave', text: 'DELETE FROM nodes WHERE id = $1' };

const DELETE_EXPIRED_ROWS = {
  name: 'prune-presence',
  text: `WITH expired_nodes AS (DELETE FROM nodes WHERE seen_at < now() - interval '1 hour')
    DELETE FROM activity WHERE at < now() - interval '26 hours'`,
};

/**
 * ORDER BY makes each subquery a plain index scan, which marks the index entries of finished tasks
 * as dead, so that later scans skip them.
 */
const COUNT_ACTIVE_TASKS = {
  name: 'read-load',
  text: `SELECT
    (SELECT count(*) FROM (SELECT FROM tasks WHERE queued_at <= now() ORDER BY queued_at) queued_tasks)::integer AS queued,
    (SELECT count(*) FROM (SELECT FROM tasks WHERE lease_until IS NOT NULL ORDER BY lease_until) leased_tasks)::integer AS running`,
};

export interface ActiveTaskCounts {
  queued: number;
  running: number;
}

/** Keeps this node's row in `nodes` current, and samples the queue depth with each heartbeat. */
@Injectable()
export class NodeHeartbeatService implements OnApplicationBootstrap, BeforeApplicationShutdown {
  /** `BATON_SLOTS`, or 0 on a node without the worker role. */
  readonly slotCount: number;
  private readonly nodeId = randomUUID();
  private readonly heartbeatTask = new PeriodicTask('Sending the node heartbeat', () =>
    this.sendHeartbeat(),
  );
  private readonly pruneTask = new PeriodicTask('Deleting expired nodes and task statistics', () =>
    this.deleteExpiredRows(),
  );

  constructor(
    private readonly database: DatabaseService,
    private readonly taskStats: TaskStatsService,
    private readonly settings: Settings,
    @Optional() private readonly taskRunner?: TaskRunnerService,
  ) {
    this.slotCount = taskRunner ? settings.env.BATON_SLOTS : 0;
  }

  get runCount(): number {
    return this.taskRunner?.runCount ?? 0;
  }

  onApplicationBootstrap(): void {
    this.heartbeatTask.start(HEARTBEAT_INTERVAL_MS);
    this.heartbeatTask.runNow();
    this.pruneTask.start(PRUNE_INTERVAL_MS);
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.heartbeatTask.stop();
    this.pruneTask.stop();
    // If the delete fails, the row expires after an hour.
    const deleting = this.database.write(DELETE_NODE, [this.nodeId]).catch(() => {});
    await withTimeout(deleting, DEREGISTER_TIMEOUT_MS, () => {});
  }

  /** Counts the tasks of all nodes, and records the queue depth in the task statistics. */
  async countActiveTasks(): Promise<ActiveTaskCounts> {
    const [{ queued, running }] = (await this.database.read(COUNT_ACTIVE_TASKS)) as [
      ActiveTaskCounts,
    ];
    this.taskStats.recordQueueDepth(queued);
    return { queued, running };
  }

  private async sendHeartbeat(): Promise<void> {
    const { BATON_ROLE: role } = this.settings.env;
    const values = [this.nodeId, NODE_NAME, role, VERSION, this.slotCount, this.runCount];
    await this.database.write(UPSERT_NODE, values);
    await this.countActiveTasks();
  }

  private async deleteExpiredRows(): Promise<void> {
    await this.database.write(DELETE_EXPIRED_ROWS);
  }
}
