import { Injectable } from '@nestjs/common';
import { retryWhileUnavailable } from '../common/retry.js';
import { isInterrupted, isTerminal } from '../protocol/states.js';
import { AgentConcurrencyService } from '../scheduling/agent-concurrency.service.js';
import { ParentResumeService } from '../scheduling/parent-resume.service.js';
import { TaskCancellationService } from '../scheduling/task-cancellation.service.js';
import { TaskLeaseRepository } from '../scheduling/task-lease.repository.js';
import { TaskQueueService } from '../scheduling/task-queue.service.js';
import { getInitialRequest } from '../tasks/task-event.js';
import { TaskSnapshotRepository } from '../tasks/task-snapshot.repository.js';
import type { RunOutcome } from './run-outcome.js';
import type { TaskRun } from './task-run.js';

/** Applies a run's outcome to the queue and to the related tasks, after its output is committed. */
@Injectable()
export class RunFinalizerService {
  constructor(
    private readonly leases: TaskLeaseRepository,
    private readonly queue: TaskQueueService,
    private readonly cancellation: TaskCancellationService,
    private readonly parentResume: ParentResumeService,
    private readonly agentConcurrency: AgentConcurrencyService,
    private readonly snapshots: TaskSnapshotRepository,
  ) {}

  /** @param isWorkerStopped Ends the retries of a requeue during a database outage. */
  async finalizeRun(
    run: TaskRun,
    outcome: RunOutcome,
    isWorkerStopped: () => boolean,
  ): Promise<void> {
    const { task } = run;
    if (outcome.kind === 'requeue') {
      const { failed, delayMs } = outcome;
      const requeuedTask = await retryWhileUnavailable(
        () => this.leases.requeueTask(task, outcome),
        isWorkerStopped,
      );
      if (requeuedTask) {
        await this.queue.enqueue(requeuedTask, {
          delayMs,
          isUrgent: !failed && delayMs === 0,
        });
      }
    }
    if (run.mayHaveChildren) await this.cancellation.cancelOrphanedChildren(task.id);
    if (outcome.kind === 'turn-ended' && isInterrupted(outcome.state) && run.mayHaveChildren) {
      await this.parentResume.resumeIfQuestionStale(task.id);
    }
    if (run.hasRequestedAuth) {
      await this.parentResume.resumeIfQuestionStale(getInitialRequest(task).parent?.taskId);
    }
    await this.agentConcurrency.dispatchNext(task.agent);
    if (outcome.kind === 'turn-ended' && isTerminal(outcome.state)) {
      await this.snapshots.saveSnapshot(task, run.committedSize);
    }
  }
}
