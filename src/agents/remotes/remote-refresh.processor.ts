import { InjectQueue, OnWorkerEvent, Processor, WorkerHost } from '@nestjs/bullmq';
import type { OnApplicationBootstrap } from '@nestjs/common';
import type { Queue } from 'bullmq';
import { HOST_ACTOR } from '../../audit/actor.js';
import { PeriodicTask } from '../../common/periodic-task.js';
import { Settings } from '../../infrastructure/config/settings.js';
import { ShutdownService } from '../../infrastructure/lifecycle/shutdown.service.js';
import { JOB_RETENTION } from '../../infrastructure/queue/job-retention.js';
import { logQueueError, withQueueTimeout } from '../../infrastructure/queue/queue-errors.js';
import { RemoteImportService } from './remote-import.service.js';
import { RemoteRepository } from './remote.repository.js';

export const REMOTE_REFRESH_QUEUE = 'remote-refresh';

const JOB_SCHEDULER_ID = 'all';
const REFRESH_BATCH_SIZE = 16;

/** Refreshes every remote agent at the interval `BATON_REFRESH_MS`. */
@Processor(REMOTE_REFRESH_QUEUE, { runRetryDelay: 500 })
export class RemoteRefreshProcessor extends WorkerHost implements OnApplicationBootstrap {
  /** Flushing Redis deletes the job scheduler, so this task recreates it when it is missing. */
  private readonly scheduleTask = new PeriodicTask('Scheduling the refresh of remote agents', () =>
    this.ensureJobScheduler(),
  );
  private readonly intervalMs: number;

  constructor(
    @InjectQueue(REMOTE_REFRESH_QUEUE) private readonly queue: Queue,
    private readonly remotes: RemoteRepository,
    private readonly remoteImport: RemoteImportService,
    private readonly shutdown: ShutdownService,
    { env }: Settings,
  ) {
    super();
    this.intervalMs = env.BATON_REFRESH_MS;
    queue.on('error', logQueueError);
    shutdown.onDrain(() => this.scheduleTask.stop());
  }

  onApplicationBootstrap(): void {
    this.scheduleTask.start(this.intervalMs);
    this.scheduleTask.runNow();
  }

  async process(): Promise<void> {
    const checkedBefore = new Date(Date.now() - this.intervalMs / 2);
    while (!this.shutdown.isShuttingDown) {
      const slugs = await this.remotes.claimDueRemotes(checkedBefore, REFRESH_BATCH_SIZE);
      if (slugs.length === 0) return;
      await Promise.all(slugs.map((slug) => this.remoteImport.refreshAgent(HOST_ACTOR, slug)));
    }
  }

  @OnWorkerEvent('error')
  onError(error: Error): void {
    logQueueError(error);
  }

  private async ensureJobScheduler(): Promise<void> {
    const { intervalMs, queue } = this;
    const scheduler = await withQueueTimeout(queue.getJobScheduler(JOB_SCHEDULER_ID));
    if (scheduler?.every === intervalMs && (scheduler.next ?? 0) > Date.now() - intervalMs) return;
    await withQueueTimeout(
      queue.upsertJobScheduler(JOB_SCHEDULER_ID, { every: intervalMs }, { opts: JOB_RETENTION }),
    );
  }
}
