import type { CallToolRequest, CallToolResult } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { AgentAccessService } from '../../agents/agent-access.service.js';
import type { AgentRequestContext } from '../../agents/agent-request-context.js';
import type { RequestContext } from '../../auth/request-context.js';
import { ConflictError } from '../../common/errors.js';
import { validateInput } from '../../common/validation.js';
import { Settings } from '../../infrastructure/config/settings.js';
import { createCallerMessageSchema } from '../../messaging/message.dto.js';
import { MessagingService, type SendRequest } from '../../messaging/messaging.service.js';
import type { AcceptedMessage } from '../../messaging/submission.js';
import { TaskService } from '../../messaging/task.service.js';
import { waitForOutcome } from '../../messaging/wait-for-outcome.js';
import { omitIfEmpty } from '../../protocol/sdk-converters.js';
import { isInterrupted } from '../../protocol/states.js';
import type { Message } from '../../protocol/types.js';
import type { SkillTool } from '../../sdk/calls.js';
import { getOpenQuestion } from '../../tasks/questions.js';
import type { TaskEvent } from '../../tasks/task-event.js';
import { projectTask } from '../../tasks/task-projection.js';
import { parseExtensionsHeader } from '../extensions-header.js';
import { McpCatalogService } from './mcp-catalog.service.js';
import type { McpRequestContext } from './mcp-context.js';
import { toMcpError } from './mcp-error.js';
import { getProgressText, toToolResult } from './tool-result.js';
import { type SendInput, sendInputSchema, TASK_TOOLS, taskInputSchema } from './tools.dto.js';

export interface ToolCallOptions {
  /** Resolves if the client cancels the request. */
  canceled: Promise<void>;
  onProgress?: (message: string) => Promise<void>;
}

/** Translates `tools/call` into a message to an agent, or into an operation on a task. */
@Injectable()
export class ToolCallService {
  private readonly sendSchema: z.ZodType<{ message: Message }>;

  constructor(
    private readonly catalog: McpCatalogService,
    private readonly agentAccess: AgentAccessService,
    private readonly messaging: MessagingService,
    private readonly tasks: TaskService,
    private readonly settings: Settings,
  ) {
    this.sendSchema = z.object({
      message: createCallerMessageSchema(settings.env.BATON_MAX_ID_BYTES),
    });
  }

  /** An unknown tool is a protocol error. Any other failure is a result, which a model can read. */
  async callTool(
    context: McpRequestContext,
    { name, arguments: input = {} }: CallToolRequest['params'],
    options: ToolCallOptions,
  ): Promise<CallToolResult> {
    const isTaskTool = TASK_TOOLS.some((tool) => tool.name === name);
    const agentTool = isTaskTool ? undefined : await this.catalog.findTool(context, name);
    try {
      if (!agentTool) return await this.callTaskTool(context, name, input, options);
      const { tool, agentContext } = agentTool;
      const sendInput = validateInput(sendInputSchema, input, 'arguments');
      if (sendInput.taskId && !sendInput.inReplyTo)
        sendInput.inReplyTo = await this.findDefaultInReplyTo(agentContext, sendInput.taskId);
      const request: SendRequest = {
        message: this.toMessage(tool, sendInput),
        version: '1.0',
        extensions: parseExtensionsHeader(context.request.headers),
      };
      return await this.callAgentTool(agentContext, request, options);
    } catch (error) {
      return { content: [{ type: 'text', text: toMcpError(error).message }], isError: true };
    }
  }

  /**
   * An answer without `inReplyTo` is for the task's first question, so that a repeated call cannot
   * answer a later one.
   *
   * @returns `undefined` if the task awaits input without a question, which has no id to pass.
   */
  private async findDefaultInReplyTo(
    context: AgentRequestContext,
    taskId: string,
  ): Promise<string | undefined> {
    const { state, events } = await this.tasks.findTask(context, taskId, {
      includeArtifacts: false,
    });
    if (isInterrupted(state) && !getOpenQuestion(events)) return undefined;
    const firstInterruption = events
      .filter((event) => event.type === 'status')
      .find((event) => isInterrupted(event.state));
    // An empty id matches no question.
    return firstInterruption?.message?.messageId ?? '';
  }

  private toMessage({ skillId }: SkillTool, sendInput: SendInput): Message {
    const { input, data, files, taskId, contextId } = sendInput;
    const inReplyTo = taskId ? sendInput.inReplyTo : undefined;
    const attachments = [
      ...(data ? [{ data }] : []),
      ...(files ?? []).map(({ base64: raw, ...file }) => ({ raw, ...file })),
    ];
    const message = {
      messageId: randomUUID(),
      role: 'ROLE_USER',
      parts: input || attachments.length === 0 ? [{ text: input }, ...attachments] : attachments,
      metadata: omitIfEmpty({
        ...(skillId !== undefined && { skillId }),
        ...(inReplyTo != null && { inReplyTo }),
      }),
      taskId: taskId || undefined,
      contextId: contextId || undefined,
    };
    return validateInput(this.sendSchema, { message }).message;
  }

  private async callAgentTool(
    context: AgentRequestContext,
    request: SendRequest,
    options: ToolCallOptions,
  ): Promise<CallToolResult> {
    let accepted: AcceptedMessage<true>;
    try {
      accepted = await this.messaging.sendMessage(context, request, true);
    } catch (error) {
      if (!(error instanceof ConflictError && error.code === 'question-not-open')) throw error;
      const task = await this.tasks.getTask(context, request.message.taskId ?? '', {
        joinText: true,
      });
      return toToolResult(context.agent.slug, task, { isAnswerRejected: true });
    }
    // The client no longer reads the response, so only an internal error is of interest.
    options.canceled.then(() => this.tasks.cancelTask(context, accepted.task.id)).catch(toMcpError);
    return this.waitForResult(accepted, options);
  }

  private async callTaskTool(
    context: RequestContext,
    name: string,
    toolInput: unknown,
    options: ToolCallOptions,
  ): Promise<CallToolResult> {
    const { agent, taskId } = validateInput(taskInputSchema, toolInput, 'arguments');
    const agentContext = await this.agentAccess.authorizeAgent(context, agent);
    if (name === 'cancelTask') {
      const task = await this.tasks.cancelTask(agentContext, taskId);
      return { ...toToolResult(agent, task), isError: false };
    }
    return this.waitForResult(await this.tasks.subscribe(agentContext, taskId), options);
  }

  /** Responds within `BATON_MCP_WAIT_MS`, before the client times out and cancels the task. */
  private async waitForResult(
    { task, subscription }: AcceptedMessage<true>,
    { onProgress }: ToolCallOptions,
  ): Promise<CallToolResult> {
    const timer = setTimeout(() => subscription.close(), this.settings.env.BATON_MCP_WAIT_MS);
    try {
      const onEvents = onProgress && ((events: TaskEvent[]) => onProgress(getProgressText(events)));
      const events = await waitForOutcome(task, subscription, onEvents);
      return toToolResult(task.agent, projectTask(task, events, { joinText: true }));
    } finally {
      clearTimeout(timer);
    }
  }
}
