import { Injectable } from '@nestjs/common';
import { getAgentKind } from '../../agents/agent-loader.service.js';
import { AgentRepository } from '../../agents/agent.repository.js';
import type { RegisteredAgent } from '../../agents/revision.js';
import { ConflictError } from '../../common/errors.js';
import { getChildMessageKey } from '../../messaging/message-key.js';
import { isTerminal } from '../../protocol/states.js';
import { TaskCancellationService } from '../../scheduling/task-cancellation.service.js';
import type { InheritedState } from '../../tasks/sql/inherit-state.sql.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import { getIdempotencySeed, getInitialRequest, type RequestInfo } from '../../tasks/task-event.js';
import { TaskRepository } from '../../tasks/task.repository.js';
import { findAnsweredStep, selectInheritedState } from './inherited-state.js';

export interface RetryPlan {
  /** The fields that tie the request of the retry's first message to the previous try. */
  request: Pick<RequestInfo, 'inheritsFrom' | 'idempotencySeed'>;
  state: InheritedState;
}

/** Determines what the retry of a root task or of a child task takes over from its previous try. */
@Injectable()
export class TaskRetryService {
  constructor(
    private readonly tasks: TaskRepository,
    private readonly agents: AgentRepository,
    private readonly cancellation: TaskCancellationService,
  ) {}

  /**
   * @param previous A finished task with all of its events.
   * @param agent The agent that the retry will run, if it still exists.
   * @param fromStart Inherits nothing but the idempotency keys.
   * @throws ConflictError if the retry cannot safely continue from the previous try.
   */
  async planRetry(
    previous: StoredTask,
    agent: RegisteredAgent | undefined,
    fromStart = false,
  ): Promise<RetryPlan> {
    const previousRevision = await this.agents.findRevision(previous.revisionId);
    if (agent && previousRevision && previousRevision.createdAt < agent.createdAt) {
      throw new ConflictError(
        'task-not-retryable',
        `Task ${previous.id} belongs to a deleted agent that had the slug "${agent.slug}".`,
      );
    }
    const idempotencySeed = getIdempotencySeed(previous);
    if (fromStart || !agent) {
      return {
        request: { idempotencySeed, inheritsFrom: undefined },
        state: { steps: [], chunks: [] },
      };
    }
    const records = await this.tasks.findSteps(previous, previous.id);
    const onlySteps = getAgentKind(agent.revision).inheritsOnlySteps === true;
    const state = selectInheritedState({ task: previous, records }, onlySteps);
    const hasNewCode = agent.revision.codeDigest !== previousRevision?.codeDigest;
    const answeredStepKey = hasNewCode && findAnsweredStep(state.steps);
    if (answeredStepKey) {
      throw new ConflictError(
        'task-not-retryable',
        `The finished step ${answeredStepKey} of task ${previous.id} holds an answer, and the agent's code has changed, so its question cannot be compared. Retry the task with fromStart, or register the earlier code.`,
      );
    }
    const inheritsFrom = [previous.id, ...(getInitialRequest(previous).inheritsFrom ?? [])];
    return { request: { idempotencySeed, inheritsFrom }, state };
  }

  /** Finds the child that an earlier try of `parent` started for a call, in a terminal state. */
  async findPreviousChild(
    parent: StoredTask,
    agent: string,
    callKey: string,
  ): Promise<StoredTask | undefined> {
    const scope = { agent, owner: parent.owner };
    for (const previousId of getInitialRequest(parent).inheritsFrom ?? []) {
      const child = await this.tasks.findByMessageKey(
        scope,
        getChildMessageKey(previousId, callKey),
      );
      if (!child) continue;
      if (isTerminal(child.state)) return child;
      // Its parent has ended, but the cancellation has not reached it yet.
      await this.cancellation.cancel(child);
      return this.tasks.find(scope, child.id);
    }
    return undefined;
  }
}
