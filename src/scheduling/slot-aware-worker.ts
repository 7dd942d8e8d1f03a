import { type Job, type Processor, Worker, type WorkerOptions } from 'bullmq';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { logQueueError } from '../infrastructure/queue/queue-errors.js';
import { TASK_QUEUE, type TaskJob } from './task-queue.service.js';
import type { WorkerSlots } from './worker-slots.service.js';

const MAX_PARALLEL_FETCHES = 16;

/**
 * A BullMQ worker that fetches a job only after it has acquired a slot. BullMQ's own loop counts
 * only jobs, so it would keep them from other workers while inline runs occupy this process's slots.
 */
export class SlotAwareWorker extends Worker<TaskJob> {
  private readonly activeJobs = new Set<Promise<unknown>>();
  private isFetching = true;

  /** @param processor Must release the job's slot. */
  constructor(
    private readonly slots: WorkerSlots,
    processor: Processor<TaskJob>,
    options: WorkerOptions,
  ) {
    super(TASK_QUEUE, processor, options);
    this.on('error', logQueueError);
  }

  /** Fetches jobs until `stopFetching` is called, and then resolves. */
  async startFetching(): Promise<void> {
    this.lockManager.start();
    this.startStalledCheckTimer().catch(logQueueError);
    // Under a backlog, jobs are fetched in parallel, so that their claims and output share commits.
    let fetchCount = 1;
    while (this.isFetching) {
      const results = await Promise.all(
        Array.from({ length: fetchCount }, () => this.tryFetchJob(fetchCount === 1)),
      );
      fetchCount = results.every(Boolean) ? Math.min(2 * fetchCount, MAX_PARALLEL_FETCHES) : 1;
    }
  }

  stopFetching(): void {
    this.isFetching = false;
  }

  /** Closes the worker after its active jobs have been marked as completed. */
  async closeWhenIdle(): Promise<void> {
    await Promise.all(this.activeJobs);
    await this.close(true);
  }

  /**
   * Fetches one job and starts to process it.
   *
   * @param block Whether to wait for a job if the queue is empty.
   * @returns false if there was no job, or the fetch failed.
   */
  private async tryFetchJob(block: boolean): Promise<boolean> {
    try {
      const token = randomUUID();
      const job = (await this.getNextJob(token, { block })) as Job<TaskJob> | undefined;
      if (job) void this.processFetchedJob(job, token);
      return job !== undefined;
    } catch (error) {
      logQueueError(error);
      await sleep(this.opts.runRetryDelay);
      return false;
    }
  }

  private async processFetchedJob(job: Job<TaskJob>, token: string): Promise<void> {
    const processing = this.processJob(job, token, () => false).catch(logQueueError);
    this.activeJobs.add(processing);
    await processing;
    this.activeJobs.delete(processing);
  }

  protected override async moveToActive(token: string, name?: string): Promise<Job<TaskJob>> {
    await this.slots.acquire();
    let job: Job<TaskJob> | undefined;
    try {
      if (this.isFetching) job = await super.moveToActive(token, name);
      return job as Job<TaskJob>;
    } finally {
      if (!job) this.slots.release();
    }
  }
}
