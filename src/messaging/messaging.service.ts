import { Injectable } from '@nestjs/common';
import { type AgentRequestContext, getTaskScope } from '../agents/agent-request-context.js';
import type { RegisteredAgent, Revision } from '../agents/revision.js';
import { ConflictError, RateLimitError } from '../common/errors.js';
import { getTraceHeaders, withSpan } from '../infrastructure/telemetry/tracing.js';
import type { Message } from '../protocol/types.js';
import type { ProtocolVersion } from '../protocol/versions.js';
import { TaskQuotaService } from '../rate-limits/task-quota.service.js';
import type { RequestInfo } from '../tasks/task-event.js';
import { WebhookConfigService } from '../webhooks/webhook-config.service.js';
import type { InlineExecutor } from './inline-executor.js';
import { getMessageKey } from './message-key.js';
import { assertMessageSupported, selectDeclaredExtensions } from './message-support.js';
import { PendingSendsService } from './pending-sends.service.js';
import { StreamLifecycleService } from './stream-lifecycle.service.js';
import type { AcceptedMessage, InlineWebhook, Submission } from './submission.js';
import { TaskSubmissionService } from './task-submission.service.js';

/** A caller's message, as an adapter has translated and validated it. */
export interface SendRequest extends Pick<
  RequestInfo,
  'metadata' | 'acceptedOutputModes' | 'extensions'
> {
  message: Message;
  /** The A2A version that the agent and the webhook see. */
  version: ProtocolVersion;
  /** A webhook to register on the message's task. */
  webhook?: InlineWebhook;
}

/**
 * The only way for a message to reach a task. A2A and MCP call `sendMessage`; retries and child calls,
 * which have no request, call `submitMessage`. An adapter only translates requests, events and errors.
 */
@Injectable()
export class MessagingService {
  private inlineExecutor?: InlineExecutor;

  constructor(
    private readonly submissions: TaskSubmissionService,
    private readonly quota: TaskQuotaService,
    private readonly pendingSends: PendingSendsService,
    private readonly streams: StreamLifecycleService,
    private readonly webhookConfigs: WebhookConfigService,
  ) {}

  /** Called on nodes with the worker role. Without an executor, callers' tasks are enqueued. */
  registerInlineExecutor(executor: InlineExecutor): void {
    this.inlineExecutor = executor;
  }

  /** Commits a caller's message. The subscription of a `blocking` send closes with its request. */
  sendMessage<Blocking extends boolean>(
    context: AgentRequestContext,
    request: SendRequest,
    blocking: Blocking,
  ): Promise<AcceptedMessage<Blocking>> {
    const { agent, requestId, traceparent = null } = context;
    const attributes = { 'baton.agent': agent.slug, 'baton.request.id': requestId };
    return this.pendingSends.trackSend(context, () =>
      withSpan(`send ${agent.slug}`, { kind: 'SERVER', attributes, parent: traceparent }, () =>
        this.submitRequest(context, request, blocking),
      ),
    );
  }

  /**
   * Checks a message against its agent and its owner's quota, commits it and dispatches its task.
   *
   * @param agent The agent of `submission.scope`, or `undefined` if it has been deleted.
   * @throws ConflictError if the agent is disabled or deleted, or the task accepts no message.
   * @throws NotSupportedError if the agent's card rules the message out.
   * @throws RateLimitError if the owner is at its limit of unfinished tasks.
   */
  async submitMessage<Blocking extends boolean>(
    agent: RegisteredAgent | undefined,
    submission: Submission<Blocking>,
  ): Promise<AcceptedMessage<Blocking>> {
    const { scope, message, request, limits, webhook } = submission;
    if (!agent?.enabled) {
      const status = agent ? 'is disabled' : 'has been deleted';
      throw new ConflictError('agent-disabled', `The agent "${scope.agent}" ${status}.`);
    }
    const { revision } = agent;
    request.extensions &&= selectDeclaredExtensions(revision, request.extensions);
    assertMessageSupported(revision, message, request);
    submission.validate?.();
    if (webhook) await this.webhookConfigs.assertUrlAllowed(webhook.target.url, webhook.urlField);

    const commit = () => this.submissions.commitMessage(revision, submission);
    try {
      const addsTask = limits && !message.taskId;
      const accepted = await (addsTask
        ? this.quota.runWithinQuota(scope.owner, limits, commit)
        : commit());
      return accepted;
    } catch (error) {
      // A resent message adds no task, so it is accepted even at the limit.
      const accepted =
        error instanceof RateLimitError && (await this.submissions.findResent(submission));
      if (!accepted) throw error;
      return accepted;
    }
  }

  /**
   * Passes a parent's answer to its child. The child runs under the `revision` that it started
   * with, so this works even if its agent has since been disabled or deleted.
   */
  submitChildAnswer(
    revision: Revision,
    submission: Submission<true>,
  ): Promise<AcceptedMessage<true>> {
    return this.submissions.commitMessage(revision, submission);
  }

  /** Finds the task that has already accepted the message with this key. */
  findAccepted<Blocking extends boolean>(
    submission: Pick<Submission<Blocking>, 'scope' | 'messageKey' | 'blocking'>,
  ): Promise<AcceptedMessage<Blocking> | undefined> {
    return this.submissions.findAccepted(submission);
  }

  private async submitRequest<Blocking extends boolean>(
    context: AgentRequestContext,
    { message, version, metadata, acceptedOutputModes, extensions, webhook }: SendRequest,
    blocking: Blocking,
  ): Promise<AcceptedMessage<Blocking>> {
    const { agent, principal, limits, requestId } = context;
    const scope = getTaskScope(context);
    const accepted = await this.submitMessage(agent, {
      scope,
      message,
      request: {
        caller: principal && { id: principal.id, name: principal.name },
        version,
        metadata,
        acceptedOutputModes,
        extensions: extensions?.length ? extensions : undefined,
        requestId,
        traceparent: getTraceHeaders().traceparent ?? context.traceparent,
      },
      blocking,
      messageKey: getMessageKey(scope, message),
      limits,
      inlineExecutor: this.inlineExecutor,
      webhook,
    });
    if (accepted.subscription) this.streams.bindSubscription(context, accepted.subscription);
    return accepted;
  }
}
