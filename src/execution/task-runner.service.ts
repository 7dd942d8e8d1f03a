import { Injectable } from '@nestjs/common';
import type { Span } from '@opentelemetry/api';
import type { Revision } from '../agents/revision.js';
import { getErrorMessage } from '../common/error-utils.js';
import { logger } from '../common/logger.js';
import { withTimeout } from '../common/timeout.js';
import { withSpan } from '../infrastructure/telemetry/tracing.js';
import type { InlineExecutor, TaskClaim } from '../messaging/inline-executor.js';
import { MessagingService } from '../messaging/messaging.service.js';
import { AgentConcurrencyService } from '../scheduling/agent-concurrency.service.js';
import { LeaseRenewalService } from '../scheduling/lease-renewal.service.js';
import { RunPermits } from '../scheduling/run-permits.js';
import { WorkerSlots } from '../scheduling/worker-slots.service.js';
import { TaskStatsService } from '../tasks/stats/task-stats.service.js';
import type { StoredTask } from '../tasks/stored-task.js';
import { getLastMessageEvent } from '../tasks/task-event.js';
import { RunDependencies } from './run-dependencies.service.js';
import { RunFinalizerService } from './run-finalizer.service.js';
import { RunLoaderService } from './run-loader.service.js';
import { recordRunOutcome } from './run-telemetry.js';
import { TaskRun } from './task-run.js';

/** How long a stopping worker waits for its runs to commit their output and be requeued. */
const REQUEUE_TIMEOUT_MS = 3000;
const WORKER_STOPPED_CAUSE = 'The worker was stopped';

/** Runs the tasks that this process holds leases on, whether they started inline or from a job. */
@Injectable()
export class TaskRunnerService implements InlineExecutor {
  private readonly pendingRuns = new Set<Promise<void>>();
  private phase: 'running' | 'draining' | 'requeuing' | 'stopped' = 'running';
  private readonly isStopped = () => this.phase === 'stopped';

  constructor(
    private readonly workerSlots: WorkerSlots,
    private readonly leaseRenewal: LeaseRenewalService,
    private readonly runLoader: RunLoaderService,
    private readonly agentConcurrency: AgentConcurrencyService,
    private readonly runDependencies: RunDependencies,
    private readonly runFinalizer: RunFinalizerService,
    private readonly taskStats: TaskStatsService,
    messaging: MessagingService,
  ) {
    messaging.registerInlineExecutor(this);
  }

  /** The number of tasks that this process is claiming, running or finalizing. */
  get runCount(): number {
    return this.pendingRuns.size;
  }

  tryAcquireSlot(): boolean {
    return this.phase === 'running' && this.workerSlots.tryAcquire();
  }

  /**
   * Claims and runs a task in a slot that the caller has acquired, and releases that slot.
   *
   * @param revision Saves a lookup if it is the revision of the claimed task.
   * @returns A promise that resolves when the run has been finalized.
   */
  async run(claim: TaskClaim, revision?: Revision): Promise<void> {
    const pendingRun = this.claimAndRun(claim, revision);
    this.pendingRuns.add(pendingRun);
    try {
      await pendingRun;
    } finally {
      this.pendingRuns.delete(pendingRun);
    }
  }

  /** Stops starting tasks inline, and requeues each task that only waits for child tasks. */
  startDraining(): void {
    if (this.phase === 'running') this.phase = 'draining';
    for (const run of this.leaseRenewal.trackedRuns) run.requeueWhenIdle();
  }

  /** Waits up to `BATON_DRAIN_MS` for the runs to finish, then requeues the remaining tasks. */
  async drain(): Promise<void> {
    this.startDraining();
    await this.waitUntilIdle(this.runDependencies.settings.env.BATON_DRAIN_MS);
    this.phase = 'requeuing';
    for (const run of this.leaseRenewal.trackedRuns) run.requeueTask(WORKER_STOPPED_CAUSE);
    await this.waitUntilIdle(REQUEUE_TIMEOUT_MS);
    this.phase = 'stopped';
    for (const run of this.leaseRenewal.trackedRuns) run.markLeaseLost();
  }

  /** Resolves when no run is pending, or after `timeoutMs`. */
  private waitUntilIdle(timeoutMs: number): Promise<void> {
    const waitForRuns = async () => {
      while (this.pendingRuns.size > 0) await Promise.allSettled(this.pendingRuns);
    };
    return withTimeout(waitForRuns(), timeoutMs, () => {});
  }

  private async claimAndRun(claim: TaskClaim, revision?: Revision): Promise<void> {
    let task: StoredTask | undefined;
    try {
      task = await claim();
    } finally {
      if (!task) this.workerSlots.release();
    }
    if (!task) return;
    const { id, agent, attempts } = task;
    const attributes = { 'baton.task.id': id, 'baton.agent': agent, 'baton.attempt': attempts + 1 };
    const parent = getLastMessageEvent(task).request.traceparent ?? null;
    await withSpan(`run ${agent}`, { kind: 'CONSUMER', attributes, parent }, (span) =>
      this.executeRun(task, revision, span),
    );
  }

  private async executeRun(task: StoredTask, revision?: Revision, span?: Span): Promise<void> {
    const permits = new RunPermits(
      this.workerSlots,
      this.agentConcurrency.createPermit(task, () => run.isFinished),
    );
    // A child task runs in its parent's slot if the parent still has it.
    const run: TaskRun = new TaskRun(task, this.runDependencies, permits, {
      tryAcquireSlot: () =>
        this.phase === 'running' && (permits.transferSlot() || this.tryAcquireSlot()),
      run: (claim, childRevision) => this.run(claim, childRevision),
    });
    this.leaseRenewal.trackRun(run);
    if (this.phase === 'draining') run.requeueWhenIdle();
    if (this.phase === 'requeuing') run.requeueTask(WORKER_STOPPED_CAUSE);
    else void this.runLoader.startRun(run, revision);
    try {
      const outcome = await run.outcome;
      const { env } = this.runDependencies.settings;
      recordRunOutcome(task, outcome, this.taskStats, env, span);
      await this.runFinalizer.finalizeRun(run, outcome, this.isStopped);
    } catch (error) {
      logger.warn(
        { taskId: task.id, reason: getErrorMessage(error) },
        'Failed to finalize the run; the task is left to periodic recovery',
      );
    } finally {
      this.leaseRenewal.untrackRun(run);
      permits.close();
    }
  }
}
