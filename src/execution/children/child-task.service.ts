import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { createFatalError } from '../../agent-kinds/fatal-error.js';
import { AgentRepository } from '../../agents/agent.repository.js';
import { listSkillTools } from '../../agents/skill-tools.js';
import { hasErrorCode, isClientError } from '../../common/errors.js';
import { storableTextSchema, validateInput } from '../../common/validation.js';
import { Settings } from '../../infrastructure/config/settings.js';
import { DatabaseService } from '../../infrastructure/database/database.service.js';
import { getTraceHeaders } from '../../infrastructure/telemetry/tracing.js';
import type { InlineExecutor } from '../../messaging/inline-executor.js';
import { getChildMessageKey, hashMessageKey } from '../../messaging/message-key.js';
import { MessagingService } from '../../messaging/messaging.service.js';
import type { AcceptedMessage } from '../../messaging/submission.js';
import { protoStruct } from '../../protocol/proto-json.js';
import { partsSchema } from '../../protocol/schemas.js';
import { State } from '../../protocol/states.js';
import type { Message, Part } from '../../protocol/types.js';
import { TaskCancellationService } from '../../scheduling/task-cancellation.service.js';
import type { CallOptions, SkillTool } from '../../sdk/calls.js';
import { CallError } from '../../sdk/errors.js';
import { getOpenQuestion } from '../../tasks/questions.js';
import type { StoredTask } from '../../tasks/stored-task.js';
import { TaskEventBus } from '../../tasks/task-event-bus.service.js';
import {
  getIdempotencySeed,
  getInitialRequest,
  getLastMessageEvent,
  type MessageEvent,
  type RequestInfo,
} from '../../tasks/task-event.js';
import { TaskWriteRepository } from '../../tasks/task-write.repository.js';
import { TaskRepository } from '../../tasks/task.repository.js';
import { TaskRetryService } from '../retry/task-retry.service.js';
import { isSameContent } from '../same-content.js';

/** One `turn.call`. Its `agent` and `key` are the same in every run of the parent. */
export interface ChildCallContext {
  parent: StoredTask;
  agent: string;
  /** The call's key in the parent's journal. */
  key: string;
  options: CallOptions;
  inlineExecutor: InlineExecutor;
  /** An earlier run or try went on from this call's failure, so its child is not retried. */
  hasFinalFailure: boolean;
}

export interface StartedChild extends AcceptedMessage<true> {
  /** An earlier run or try of the parent started it. */
  isReused?: true;
}

/** Calls with an `idempotencyKey` are the same work by the agent's own account. */
export function isChildOfCall(child: StoredTask, call: ChildCallContext, parts: Part[]): boolean {
  if (call.options.idempotencyKey !== undefined) return true;
  return isSameContent(parts, (child.events[0] as MessageEvent).message.parts);
}

const childMessageSchema = z.object({
  parts: partsSchema,
  metadata: protoStruct.optional(),
  contextId: storableTextSchema.max(256).optional(),
  name: storableTextSchema.max(256).optional(),
  timeoutMs: z.union([z.number().min(0), z.literal(Infinity)], 'must be 0 or more').optional(),
  idempotencyKey: z.string().optional(),
});

/**
 * Sends messages to child tasks on behalf of the root task's caller. Each message has a
 * deterministic key, so it is accepted once however often the parent runs.
 */
@Injectable()
export class ChildTaskService {
  constructor(
    private readonly messaging: MessagingService,
    private readonly agents: AgentRepository,
    private readonly tasks: TaskRepository,
    private readonly eventBus: TaskEventBus,
    private readonly cancellation: TaskCancellationService,
    private readonly retries: TaskRetryService,
    private readonly taskWriter: TaskWriteRepository,
    private readonly database: DatabaseService,
    private readonly settings: Settings,
  ) {}

  /** Omits the agents that are disabled or deleted. */
  async listSkillTools(slugs: string[]): Promise<SkillTool[]> {
    const callees = await Promise.all(slugs.map((slug) => this.agents.find(slug)));
    return callees.flatMap((agent) => (agent?.enabled ? listSkillTools(agent, true) : []));
  }

  /**
   * Starts the child task, or finds the one that an earlier run started, even if its agent has since
   * been disabled or deleted. In a retry, reuses or retries the child of the previous try.
   *
   * @throws CallError if the message is not accepted; a fatal one beyond `BATON_MAX_DELEGATION_DEPTH`.
   */
  async startChild(call: ChildCallContext, parts: Part[]): Promise<StartedChild> {
    const { parent, agent: slug, options } = call;
    const scope = { agent: slug, owner: parent.owner };
    const messageKey = getChildMessageKey(parent.id, call.key);
    const existingChild =
      parent.epoch > 1 &&
      (await this.messaging.findAccepted({ scope, messageKey, blocking: true }));
    if (existingChild) return { ...existingChild, isReused: true };

    const previous =
      getInitialRequest(parent).inheritsFrom &&
      (await this.retries.findPreviousChild(parent, slug, call.key));
    if (previous && (previous.state === State.completed || call.hasFinalFailure))
      return { task: previous, subscription: this.eventBus.subscribe(previous), isReused: true };

    const agent = await this.agents.find(slug);
    try {
      const retry =
        previous && isChildOfCall(previous, call, parts)
          ? await this.retries.planRetry(previous, agent)
          : undefined;
      const input = validateInput(childMessageSchema, { ...options, parts });
      const { metadata, contextId } = input;
      return await this.messaging.submitMessage(agent, {
        scope,
        message: {
          messageId: messageKey,
          role: 'ROLE_USER',
          parts: input.parts,
          metadata,
          contextId,
        },
        request: { ...buildChildRequest(call), ...retry?.request },
        validate: () => this.assertDepthAllowed(call),
        messageKey,
        blocking: true,
        // A retry is inserted as queued, because its state is added after the insert.
        inlineExecutor: retry ? undefined : call.inlineExecutor,
        insertTask:
          retry &&
          ((newTask) =>
            this.database.runTransaction((transaction) =>
              this.taskWriter.createRetry(transaction, newTask, retry.state),
            )),
      });
    } catch (error) {
      if (!isClientError(error)) throw error;
      if (error.code === 'agent-disabled') throw new CallError(error.message);
      throw new CallError(`The agent "${slug}" did not accept the call. ${error.message}`);
    }
  }

  /** Answers the current question of `child`. If that is no longer open, only subscribes to it. */
  async answerChild(
    call: ChildCallContext,
    child: StoredTask,
    { parts, metadata }: Message,
  ): Promise<AcceptedMessage<true>> {
    const revision = await this.agents.findRevision(child.revisionId);
    if (!revision) throw new Error(`Revision ${child.revisionId} is missing`);
    const messageKey = hashMessageKey([child.id, child.events.length]);
    const message: Message = {
      messageId: messageKey,
      taskId: child.id,
      role: 'ROLE_USER',
      parts,
      // The caller's `inReplyTo` names the parent's copy of the question.
      metadata: { ...metadata, inReplyTo: getOpenQuestion(child.events)?.messageId },
    };
    const request = { ...getInitialRequest(child), ...getCorrelationFields(call.parent) };
    try {
      return await this.messaging.submitChildAnswer(revision, {
        scope: child,
        message,
        request,
        messageKey,
        blocking: true,
        inlineExecutor: call.inlineExecutor,
      });
    } catch (error) {
      const hasMovedOn =
        hasErrorCode(error, 'task-not-awaiting-input') || hasErrorCode(error, 'question-not-open');
      if (!hasMovedOn) throw error;
      const task = (await this.tasks.find(child, child.id)) ?? child;
      return { task, subscription: this.eventBus.subscribe(task) };
    }
  }

  cancelChild(child: StoredTask): Promise<void> {
    return this.cancellation.cancel(child);
  }

  /** @throws A fatal `CallError` if the child would be deeper than `BATON_MAX_DELEGATION_DEPTH`. */
  private assertDepthAllowed({ parent, agent }: ChildCallContext): void {
    const maxDepth = this.settings.env.BATON_MAX_DELEGATION_DEPTH;
    if (getChildDepth(parent) <= maxDepth) return;
    throw createFatalError(
      `Calling "${agent}" would exceed the delegation depth of ${maxDepth} (BATON_MAX_DELEGATION_DEPTH). Check for a cycle of calls between agents.`,
    );
  }
}

function buildChildRequest({ parent, key, options }: ChildCallContext): RequestInfo {
  const { caller, extensions } = getInitialRequest(parent);
  return {
    caller,
    version: '1.0',
    extensions,
    parent: { taskId: parent.id, depth: getChildDepth(parent), name: options.name },
    idempotencySeed: hashMessageKey([
      getIdempotencySeed(parent),
      'child',
      options.idempotencyKey ?? key,
    ]),
    ...getCorrelationFields(parent),
  };
}

function getChildDepth(parent: StoredTask): number {
  return (getInitialRequest(parent).parent?.depth ?? 0) + 1;
}

/** A message to a child has the request id and the trace of the parent's latest message. */
function getCorrelationFields(parent: StoredTask): Pick<RequestInfo, 'requestId' | 'traceparent'> {
  const { requestId, traceparent } = getLastMessageEvent(parent).request;
  return { requestId, traceparent: getTraceHeaders().traceparent ?? traceparent };
}
