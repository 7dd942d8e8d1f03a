import { Injectable } from '@nestjs/common';
import type { AgentRequestContext } from '../agents/agent-request-context.js';
import type { SendResult } from '../protocol/types.js';
import { getDirectReply, type ProjectionOptions, projectTask } from '../tasks/task-projection.js';
import { TaskWriteRepository } from '../tasks/task-write.repository.js';
import { MessagingService, type SendRequest } from './messaging.service.js';
import { StreamLifecycleService } from './stream-lifecycle.service.js';
import { TaskStream } from './task-stream.js';
import { waitForOutcome } from './wait-for-outcome.js';

/** Sends a message and builds its response: one result, or a stream of events. */
@Injectable()
export class SendResponseService {
  constructor(
    private readonly messaging: MessagingService,
    private readonly streams: StreamLifecycleService,
    private readonly taskWriter: TaskWriteRepository,
  ) {}

  /** @returns The task, or only the agent's message if that is its whole answer. */
  async sendForResult(
    context: AgentRequestContext,
    request: SendRequest,
    blocking: boolean,
    projection: ProjectionOptions,
  ): Promise<SendResult> {
    const { task, subscription } = await this.messaging.sendMessage(context, request, blocking);
    const events = subscription ? await waitForOutcome(task, subscription) : task.events;
    if (!task.visibleToCaller) {
      const message = getDirectReply(events);
      if (message) return { message };
      if (events.length === 1) await this.taskWriter.markVisible(task);
    }
    return { task: projectTask(task, events, projection) };
  }

  /** The stream counts toward the caller's `openStreams`. */
  async sendForStream(
    context: AgentRequestContext,
    request: SendRequest,
    projection: ProjectionOptions,
  ): Promise<TaskStream> {
    this.streams.countStream(context);
    const { task, subscription } = await this.messaging.sendMessage(context, request, true);
    return TaskStream.createForSend(task, subscription, projection, () =>
      this.taskWriter.markVisible(task),
    );
  }
}
