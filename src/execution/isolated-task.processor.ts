import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type Job, Worker } from 'bullmq';
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { logger } from '../common/logger.js';
import { withTimeout } from '../common/timeout.js';
import { Settings } from '../infrastructure/config/settings.js';
import { PgChannel } from '../infrastructure/database/pg-channel.js';
import { PgListenerService } from '../infrastructure/database/pg-listener.service.js';
import { ShutdownService } from '../infrastructure/lifecycle/shutdown.service.js';
import { QueueConnectionService } from '../infrastructure/queue/queue-connection.service.js';
import { logQueueError } from '../infrastructure/queue/queue-errors.js';
import {
  ISOLATED_TASK_QUEUE,
  type TaskJob,
  TaskQueueService,
} from '../scheduling/task-queue.service.js';

const ENTRY_POINT_URL = new URL('../app/isolated-task.main.js', import.meta.url);
/** How long a process may take to exit after it has lost its task, before it is killed. */
const EXIT_TIMEOUT_MS = 5000;

/**
 * Runs a task in a dedicated process after its second crash. When a worker crashes, all of its tasks
 * lose an attempt, although at most one is the cause. Isolation keeps them from affecting each other.
 */
@Injectable()
export class IsolatedTaskProcessor implements OnApplicationBootstrap {
  private readonly worker: Worker<TaskJob>;
  private readonly taskIdsByProcess = new Map<ChildProcess, string>();

  constructor(
    private readonly settings: Settings,
    private readonly queue: TaskQueueService,
    queueConnectionService: QueueConnectionService,
    pgListenerService: PgListenerService,
    shutdown: ShutdownService,
  ) {
    const { BATON_LEASE_MS, BATON_APART_PROCESSES, BATON_DRAIN_MS } = settings.env;
    this.worker = new Worker<TaskJob>(ISOLATED_TASK_QUEUE, (job) => this.runIsolatedTask(job), {
      ...queueConnectionService.getWorkerOptions(BATON_LEASE_MS),
      concurrency: BATON_APART_PROCESSES,
    }).on('error', logQueueError);
    pgListenerService.listen(PgChannel.revoked, {
      onNotification: (payload) => {
        for (const [childProcess, taskId] of this.taskIdsByProcess) {
          if (payload.startsWith(taskId))
            setTimeout(() => childProcess.kill('SIGKILL'), EXIT_TIMEOUT_MS).unref();
        }
      },
      onReconnect: () => {},
    });
    shutdown.onDrain(async () => {
      void this.worker.close(true);
      const childProcesses = [...this.taskIdsByProcess.keys()];
      const exits = childProcesses.map(async (childProcess) => {
        if (childProcess.kill()) await once(childProcess, 'exit');
      });
      await withTimeout(Promise.all(exits), BATON_DRAIN_MS + EXIT_TIMEOUT_MS, () => {
        for (const childProcess of childProcesses) childProcess.kill('SIGKILL');
      });
    });
  }

  onApplicationBootstrap(): void {
    this.worker.run().catch(logQueueError);
  }

  private async runIsolatedTask(job: Job<TaskJob>): Promise<void> {
    if (await this.queue.deferIfEarly(job)) return;
    const { id, data } = job;
    const [taskId = ''] = data.taskIds;
    const { databaseUrl, secretKey } = this.settings;
    const env = { ...process.env, DATABASE_URL: databaseUrl, BATON_SECRET_KEY: secretKey };
    const childProcess = fork(ENTRY_POINT_URL, [taskId, `${ISOLATED_TASK_QUEUE}/${id}`], { env });
    this.taskIdsByProcess.set(childProcess, taskId);
    await once(childProcess, 'exit').finally(() => this.taskIdsByProcess.delete(childProcess));
    const { exitCode, signalCode } = childProcess;
    if (exitCode !== 0) {
      logger.warn({ taskId, exitCode, signalCode }, 'The process of an isolated task crashed');
    }
  }
}
