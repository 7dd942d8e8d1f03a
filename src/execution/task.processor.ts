import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Job } from 'bullmq';
import { withTimeout } from '../common/timeout.js';
import { Settings } from '../infrastructure/config/settings.js';
import { ShutdownService } from '../infrastructure/lifecycle/shutdown.service.js';
import { QueueConnectionService } from '../infrastructure/queue/queue-connection.service.js';
import { SlotAwareWorker } from '../scheduling/slot-aware-worker.js';
import { TaskLeaseRepository } from '../scheduling/task-lease.repository.js';
import { TASK_QUEUE, type TaskJob, TaskQueueService } from '../scheduling/task-queue.service.js';
import { WorkerSlots } from '../scheduling/worker-slots.service.js';
import { TaskRunnerService } from './task-runner.service.js';

/** How long shutdown waits for the jobs of ended runs to be marked as completed. */
const CLOSE_TIMEOUT_MS = 1000;

/** Runs the tasks of the task queue's jobs. A job stays active until all of its runs have ended. */
@Injectable()
export class TaskProcessor implements OnApplicationBootstrap {
  private readonly worker: SlotAwareWorker;

  constructor(
    private readonly leases: TaskLeaseRepository,
    private readonly runner: TaskRunnerService,
    private readonly queue: TaskQueueService,
    workerSlots: WorkerSlots,
    queueConnectionService: QueueConnectionService,
    shutdown: ShutdownService,
    { env }: Settings,
  ) {
    this.worker = new SlotAwareWorker(
      workerSlots,
      (job: Job<TaskJob>) => this.processJob(job),
      queueConnectionService.getWorkerOptions(env.BATON_LEASE_MS),
    );
    shutdown.onDrain(async () => {
      this.worker.stopFetching();
      await runner.drain();
      await withTimeout(this.worker.closeWhenIdle(), CLOSE_TIMEOUT_MS, () => {});
    });
  }

  onApplicationBootstrap(): void {
    void this.worker.startFetching();
  }

  /** One slot was acquired with the job. Tasks for which no further slot is free are requeued. */
  private async processJob(job: Job<TaskJob>): Promise<void> {
    const { id, name: agent, data } = job;
    const jobKey = `${TASK_QUEUE}/${id}`;
    // If the job's task cannot be claimed, the slot goes to a throttled task of the same agent.
    const claim = async (taskId?: string) =>
      (taskId && (await this.leases.claimTask(taskId, jobKey))) ||
      this.leases.claimThrottled(agent, jobKey);
    const [firstTaskId, ...remainingTaskIds] = data.taskIds;
    const claimFirst = async () =>
      (await this.queue.deferIfEarly(job)) ? undefined : claim(firstTaskId);
    const runs = [this.runner.run(claimFirst)];
    while (remainingTaskIds.length > 0 && this.runner.tryAcquireSlot()) {
      const taskId = remainingTaskIds.shift();
      runs.push(this.runner.run(() => claim(taskId)));
    }
    if (remainingTaskIds.length > 0) runs.push(this.queue.requeueTaskIds(agent, remainingTaskIds));
    await Promise.all(runs);
  }
}
