import { Injectable } from '@nestjs/common';
import { AgentLoaderService } from '../agents/agent-loader.service.js';
import { AgentRepository } from '../agents/agent.repository.js';
import type { Revision } from '../agents/revision.js';
import { addJitter } from '../common/backoff.js';
import { getErrorMessage } from '../common/error-utils.js';
import { UnavailableError } from '../common/errors.js';
import { logger, reportInternalError } from '../common/logger.js';
import { Settings } from '../infrastructure/config/settings.js';
import { isTerminal } from '../protocol/states.js';
import { TaskRepository } from '../tasks/task.repository.js';
import type { TaskRun } from './task-run.js';

/** The attempts that an interrupted cleanup gets beyond `attempts`: nothing else would repeat it. */
const EXTRA_CLEANUP_ATTEMPTS = 2;
const MIN_LOAD_RETRY_DELAY_MS = 100;
const MAX_LOAD_RETRY_DELAY_MS = 10_000;

/** Loads the revision, the code and the journal that a run needs, and starts its agent. */
@Injectable()
export class RunLoaderService {
  constructor(
    private readonly agents: AgentRepository,
    private readonly agentLoader: AgentLoaderService,
    private readonly tasks: TaskRepository,
    private readonly settings: Settings,
  ) {}

  /**
   * Never rejects: a failure ends the run.
   *
   * @param knownRevision Saves a lookup if it is the revision of the run's task.
   */
  async startRun(run: TaskRun, knownRevision?: Revision): Promise<void> {
    const { task } = run;
    try {
      const revision =
        knownRevision?.id === task.revisionId
          ? knownRevision
          : await this.agents.findRevision(task.revisionId);
      if (!revision) throw new Error(`Revision ${task.revisionId} is missing`);
      const { attempts } = revision.definition;
      if (task.attempts >= attempts + (isTerminal(task.state) ? EXTRA_CLEANUP_ATTEMPTS : 0)) {
        return run.fail(
          `Each worker that ran this task crashed or stalled, and no attempt is left (attempts is ${attempts}).`,
        );
      }
      const agent = await this.agentLoader.load(revision);
      const mayHaveSteps = task.epoch > 1 && !agent.recordsNoSteps;
      const steps = mayHaveSteps ? await this.tasks.findSteps(task, task.id) : [];
      void run.startAgent(agent, revision.definition, steps);
    } catch (error) {
      await this.handleLoadFailure(run, error).catch((secondError: unknown) => {
        if (secondError instanceof UnavailableError)
          run.requeueTask('The worker lost its database connection');
        else run.fail(`The agent could not be loaded. ${reportInternalError(secondError)}`);
      });
    }
  }

  /** During a deploy, another worker may have what this one lacks, so the task gets time to find it. */
  private async handleLoadFailure(run: TaskRun, error: unknown): Promise<void> {
    if (error instanceof UnavailableError) throw error;
    const { task } = run;
    const reason = getErrorMessage(error);
    logger.warn({ taskId: task.id, agent: task.agent, reason }, "Failed to load a task's revision");
    const limitMs = this.settings.env.BATON_LOAD_RETRY_MS;
    const durationMs = await this.tasks.getLoadFailureDurationMs(task);
    if (durationMs >= limitMs) {
      return run.fail(
        `No worker could load the agent within ${limitMs} ms (BATON_LOAD_RETRY_MS). The workers' logs have the cause.`,
      );
    }
    const delayMs = Math.min(
      Math.max(durationMs / 4, MIN_LOAD_RETRY_DELAY_MS),
      MAX_LOAD_RETRY_DELAY_MS,
    );
    run.requeueAfterLoadFailure(reason, Math.ceil(addJitter(delayMs, 0.25)));
  }
}
