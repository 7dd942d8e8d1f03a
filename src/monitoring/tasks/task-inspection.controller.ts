import { Get, Param, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import { AgentRepository } from '../../agents/agent.repository.js';
import { withTimeout } from '../../common/timeout.js';
import { AdminController } from '../../infrastructure/http/admin-controller.decorator.js';
import { getTraceId } from '../../infrastructure/telemetry/tracing.js';
import { isTerminal } from '../../protocol/states.js';
import { TaskEventBus } from '../../tasks/task-event-bus.service.js';
import { getInitialRequest } from '../../tasks/task-event.js';
import { listTransitions, toStreamUpdate } from '../../tasks/task-projection.js';
import { TaskRepository } from '../../tasks/task.repository.js';
import { UnscopedTaskRepository } from '../../tasks/unscoped-task.repository.js';
import {
  type TaskStepsDto,
  taskStepsSchema,
  type TaskTimelineDto,
  taskTimelineSchema,
  type TaskUpdatesDto,
  type TaskUpdatesQueryDto,
  taskUpdatesQuerySchema,
  taskUpdatesSchema,
  toHandoverDto,
  toTaskStepsDto,
} from './task-inspection.dto.js';
import { toTaskSummaryDto } from './task.dto.js';

const LONG_POLL_TIMEOUT_MS = 20_000;

/** Read-only routes for the execution history of a task. */
@AdminController('tasks', 'operators')
export class TaskInspectionController {
  constructor(
    private readonly unscopedTasks: UnscopedTaskRepository,
    private readonly tasks: TaskRepository,
    private readonly eventBus: TaskEventBus,
    private readonly agents: AgentRepository,
  ) {}

  @Get(':id/timeline')
  @ApiOperation({
    operationId: 'TaskInspectionController_timeline',
    summary: "Get a task's state transitions, attempts and descendants",
  })
  @ApiOkResponse({ standardSchema: taskTimelineSchema })
  async getTimeline(@Param('id') id: string): Promise<TaskTimelineDto> {
    const row = await this.unscopedTasks.findOrFail(id);
    const [task, revision, handovers, descendants] = await Promise.all([
      this.unscopedTasks.loadEvents(row, false),
      this.agents.findRevision(row.revisionId),
      this.unscopedTasks.listHandovers(id),
      this.unscopedTasks.listDescendants(id),
    ]);
    const { caller, requestId, traceparent } = getInitialRequest(task);
    const definition = revision?.definition;
    const steps = definition?.kind === 'workflow' ? definition.config.steps : undefined;
    return {
      ...toTaskSummaryDto(row),
      clientName: caller?.name,
      revision: revision?.number ?? 0,
      requestId,
      traceId: getTraceId(traceparent),
      transitions: listTransitions(task.events),
      handovers: handovers.map(toHandoverDto),
      descendants: descendants.map(toTaskSummaryDto),
      steps: steps?.map(({ id, agent, needs }) => ({ id, agent, needs })),
    };
  }

  @Get(':id/steps')
  @ApiOperation({
    operationId: 'TaskInspectionController_steps',
    summary: "List the recorded results of a task's steps, including tool results",
  })
  @ApiOkResponse({ standardSchema: taskStepsSchema })
  async listSteps(@Param('id') id: string): Promise<TaskStepsDto> {
    const row = await this.unscopedTasks.findOrFail(id);
    return toTaskStepsDto(await this.tasks.findSteps(row, row.id));
  }

  @Get(':id/updates')
  @ApiOperation({
    operationId: 'TaskInspectionController_updates',
    summary: "Long-poll for a task's next updates, for up to 20 s",
  })
  @ApiOkResponse({ standardSchema: taskUpdatesSchema })
  async pollUpdates(
    @Param('id') id: string,
    @Query({ schema: taskUpdatesQuerySchema }) { after }: TaskUpdatesQueryDto,
  ): Promise<TaskUpdatesDto> {
    const row = await this.unscopedTasks.findOrFail(id);
    if (isTerminal(row.state) && after >= row.seq) return { items: [], events: row.seq };
    const subscription = this.eventBus.subscribe({ id, seq: after });
    try {
      const events = (await withTimeout(subscription.next(), LONG_POLL_TIMEOUT_MS, () => [])) ?? [];
      return {
        items: events.map((event) => toStreamUpdate(row, event)),
        events: after + events.length,
      };
    } finally {
      subscription.close();
    }
  }
}
