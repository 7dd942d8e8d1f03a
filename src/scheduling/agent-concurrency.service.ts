import { Injectable } from '@nestjs/common';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgentRepository } from '../agents/agent.repository.js';
import { type BackoffPolicy, getBackoffMs } from '../common/backoff.js';
import { reportInternalError } from '../common/logger.js';
import { retryWhileUnavailable } from '../common/retry.js';
import type { ConcurrencyPermit } from './run-permits.js';
import { type DispatchableTask, TaskLeaseRepository } from './task-lease.repository.js';
import { TaskQueueService } from './task-queue.service.js';

const REACQUIRE_BACKOFF: BackoffPolicy = { initialMs: 20, maxMs: 500, factor: 1.5 };

/** Manages the permits of agents with a `concurrency` limit, and dispatches their throttled tasks. */
@Injectable()
export class AgentConcurrencyService {
  constructor(
    private readonly agents: AgentRepository,
    private readonly leases: TaskLeaseRepository,
    private readonly queue: TaskQueueService,
  ) {}

  /** @param isRunFinished Ends the retries during a database outage. */
  createPermit(task: DispatchableTask, isRunFinished: () => boolean): ConcurrencyPermit {
    const runWithRetry = <T>(operation: () => Promise<T>) =>
      retryWhileUnavailable(operation, isRunFinished).catch((error: unknown) => {
        reportInternalError(error);
        return undefined;
      });
    return {
      release: async () => (await runWithRetry(() => this.releasePermit(task))) ?? false,
      reacquire: (shouldStop) => runWithRetry(() => this.reacquirePermit(task, shouldStop)),
    };
  }

  /** Dispatches the agent's next throttled task. Call it when one of the agent's runs has ended. */
  async dispatchNext(agent: string): Promise<void> {
    if (await this.hasConcurrencyLimit(agent)) await this.queue.enqueueDispatchJob(agent);
  }

  private async releasePermit(task: DispatchableTask): Promise<boolean> {
    if (!(await this.hasConcurrencyLimit(task.agent))) return false;
    await this.leases.releasePermit(task);
    void this.queue.enqueueDispatchJob(task.agent);
    return true;
  }

  private async reacquirePermit(task: DispatchableTask, shouldStop: () => boolean): Promise<void> {
    for (let retryCount = 0; !shouldStop(); retryCount++) {
      if (await this.leases.tryReacquirePermit(task)) return;
      await sleep(getBackoffMs(REACQUIRE_BACKOFF, retryCount));
    }
  }

  private async hasConcurrencyLimit(slug: string): Promise<boolean> {
    const agent = await this.agents.find(slug);
    return agent?.revision.definition.concurrency !== undefined;
  }
}
