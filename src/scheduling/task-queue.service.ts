import { InjectQueue } from '@nestjs/bullmq';
import { Injectable } from '@nestjs/common';
import type { Job, JobsOptions, Queue } from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import { Batcher } from '../common/batcher.js';
import { ReadinessService } from '../infrastructure/lifecycle/readiness.service.js';
import { sampleJobRetention } from '../infrastructure/queue/job-retention.js';
import { logQueueError, withQueueTimeout } from '../infrastructure/queue/queue-errors.js';
import { FairShareRanker } from './fair-share.js';
import { type DispatchableTask, TaskLeaseRepository } from './task-lease.repository.js';

export const TASK_QUEUE = 'tasks';
export const ISOLATED_TASK_QUEUE = 'tasks-apart';

/** A job's payload. The job's name is the slug of the tasks' agent. */
export interface TaskJob {
  /** Empty in a dispatch job, whose worker claims the agent's oldest throttled task. */
  taskIds: string[];
}

export interface EnqueueOptions {
  /** The minimum time in milliseconds before a worker gets the job. Default: 0. */
  delayMs?: number;
  /** The task has already waited once, so its job goes to the front of the queue. */
  isUrgent?: boolean;
  /** The task may share a job with others of its agent that are enqueued in the same batch. */
  isMergeable?: boolean;
}

/** An argument of `Queue.addBulk`, and how to rank and merge it. */
interface PendingJob {
  name: string;
  data: TaskJob;
  opts: JobsOptions;
  isUrgent: boolean;
  isMergeable?: boolean;
}

/** The maximum age of the queue sample on which ranks are based. */
const SAMPLE_TTL_MS = 250;
const MAX_TASKS_PER_JOB = 16;
/**
 * A longer delay takes several jobs; see `deferIfEarly`. This keeps it within the range of a timer,
 * and bounds how long the job of a canceled task stays in the queue.
 */
const MAX_JOB_DELAY_MS = 2 ** 31 - 1;
/**
 * The pause after a batch in which jobs were merged. Tasks then arrive faster than jobs are added,
 * so a pause yields fuller jobs, and with them larger batches of claims and writes.
 */
const LINGER_MS = 4;

/**
 * Enqueues jobs for committed tasks. Enqueuing never rejects, because `TaskRecoveryService` replaces
 * a lost job.
 */
@Injectable()
export class TaskQueueService {
  private readonly jobBatcher = new Batcher((jobs: PendingJob[]) => this.addJobs(jobs), {
    maxItems: 500,
  });
  private readonly ranker = new FairShareRanker();
  private sampledAt = -Infinity;

  constructor(
    @InjectQueue(TASK_QUEUE) private readonly queue: Queue<TaskJob>,
    @InjectQueue(ISOLATED_TASK_QUEUE) private readonly isolatedQueue: Queue<TaskJob>,
    private readonly leases: TaskLeaseRepository,
    readiness: ReadinessService,
  ) {
    queue.on('error', logQueueError);
    isolatedQueue.on('error', logQueueError);
    readiness.registerCheck('queue', () => queue.isPaused());
  }

  enqueue(task: DispatchableTask, options: EnqueueOptions = {}): Promise<void> {
    return this.addTaskJob(task, options, { id: `${task.id}-${task.epoch}` });
  }

  /**
   * Replaces a delayed job that has arrived before its task is due by the database's clock. A job
   * without a delay needs no replacement: if its task has since been delayed, that has its own job.
   *
   * @returns Whether the job was replaced.
   */
  async deferIfEarly({ data, opts }: Job<TaskJob>): Promise<boolean> {
    const [taskId] = data.taskIds;
    const task = taskId && opts.delay ? await this.leases.findDelayed(taskId) : undefined;
    // The early job is still active, so deduplication would discard its replacement.
    if (task) await this.addTaskJob(task, { delayMs: task.delayMs });
    return task !== undefined;
  }

  /** Enqueues a job that makes a worker claim the agent's oldest throttled task. */
  async enqueueDispatchJob(agent: string): Promise<void> {
    await this.requeueTaskIds(agent, [], false);
  }

  /** Enqueues a new job for the tasks of a merged job that its worker had no slots for. */
  async requeueTaskIds(agent: string, taskIds: string[], isUrgent = true): Promise<void> {
    const job = { name: agent, data: { taskIds }, opts: sampleJobRetention(), isUrgent };
    await this.jobBatcher.add(job).catch(logQueueError);
  }

  /** Whether no job is ready for a worker. Delayed and active jobs do not count. */
  async isEmpty(): Promise<boolean> {
    return (await withQueueTimeout(this.queue.getJobCountByTypes('waiting', 'prioritized'))) === 0;
  }

  private async addTaskJob(
    { id, agent, isIsolated }: DispatchableTask,
    { delayMs = 0, isUrgent = false, isMergeable = false }: EnqueueOptions,
    deduplication?: JobsOptions['deduplication'],
  ): Promise<void> {
    const data = { taskIds: [id] };
    const delay = Math.min(delayMs, MAX_JOB_DELAY_MS);
    const opts = { delay, deduplication, ...sampleJobRetention() };
    const adding = isIsolated
      ? withQueueTimeout(this.isolatedQueue.add(agent, data, opts))
      : this.jobBatcher.add({ name: agent, data, opts, isUrgent, isMergeable });
    await adding.catch(logQueueError);
  }

  private async addJobs(pendingJobs: PendingJob[]): Promise<unknown[]> {
    const jobs = mergeJobs(pendingJobs);
    if (performance.now() > this.sampledAt + SAMPLE_TTL_MS) {
      await withQueueTimeout(this.sampleQueue());
    }
    // BullMQ delivers jobs without a priority before all that have one.
    for (const { name, opts, isUrgent } of jobs) {
      if (!isUrgent) opts.priority = this.ranker.assignRank(name);
    }
    const addedJobs = await withQueueTimeout(this.queue.addBulk(jobs));
    if (jobs.length < pendingJobs.length) await sleep(LINGER_MS);
    return addedJobs;
  }

  private async sampleQueue(): Promise<void> {
    const jobCount = await this.queue.getJobCountByTypes('prioritized');
    const [headJob] = jobCount > 0 ? await this.queue.getJobs('prioritized', 0, 0, true) : [];
    this.ranker.recordQueueSample(headJob?.priority ?? 0, jobCount);
    this.sampledAt = performance.now();
  }
}

/** A job costs several times as much as a short task, so under load an agent's tasks share jobs. */
function mergeJobs(pendingJobs: PendingJob[]): PendingJob[] {
  const jobs: PendingJob[] = [];
  const mergeTargetsByAgent = new Map<string, PendingJob>();
  for (const pendingJob of pendingJobs) {
    const target = pendingJob.isMergeable ? mergeTargetsByAgent.get(pendingJob.name) : undefined;
    if (target && target.data.taskIds.length < MAX_TASKS_PER_JOB) {
      target.data.taskIds.push(...pendingJob.data.taskIds);
      continue;
    }
    // The job is copied because `Batcher` retries the original items one by one after an error.
    const job = { ...pendingJob, data: { taskIds: [...pendingJob.data.taskIds] } };
    if (job.isMergeable) mergeTargetsByAgent.set(job.name, job);
    jobs.push(job);
  }
  return jobs;
}
