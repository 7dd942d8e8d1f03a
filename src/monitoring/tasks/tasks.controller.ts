import { Body, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { Actor } from '../../audit/actor.js';
import { CurrentActor } from '../../audit/current-actor.decorator.js';
import { createPageSchema, mapPage, type Page } from '../../common/pagination.js';
import { AdminController } from '../../infrastructure/http/admin-controller.decorator.js';
import { State } from '../../protocol/states.js';
import { createTaskNotCancelableError } from '../../tasks/task-errors.js';
import { projectTask } from '../../tasks/task-projection.js';
import { UnscopedTaskRepository } from '../../tasks/unscoped-task.repository.js';
import { ModelUsageRepository } from '../../usage/model-usage.repository.js';
import { AdminTaskService } from './admin-task.service.js';
import {
  type RetryTaskDto,
  retryTaskSchema,
  type TaskDetailDto,
  taskDetailSchema,
  type TaskListQueryDto,
  taskListQuerySchema,
  type TaskSummaryDto,
  taskSummarySchema,
  toTaskSummaryDto,
} from './task.dto.js';

@AdminController('tasks', 'operators')
export class TasksController {
  constructor(
    private readonly unscopedTasks: UnscopedTaskRepository,
    private readonly adminTaskService: AdminTaskService,
    private readonly modelUsage: ModelUsageRepository,
  ) {}

  @Get()
  @ApiOperation({
    operationId: 'TasksController_list',
    summary: 'List the tasks of all callers, newest first',
  })
  @ApiOkResponse({ standardSchema: createPageSchema(taskSummarySchema) })
  async listTasks(
    @Query({ schema: taskListQuerySchema }) query: TaskListQueryDto,
  ): Promise<Page<TaskSummaryDto>> {
    const filter = { ...query, owner: query.client };
    const page = await this.unscopedTasks.search(filter, query.limit, query.cursor);
    return mapPage(page, toTaskSummaryDto);
  }

  @Get(':id')
  @ApiOperation({
    operationId: 'TasksController_get',
    summary: 'Get a task, even if its agent has been deleted',
  })
  @ApiOkResponse({ standardSchema: taskDetailSchema })
  async getTask(@Param('id') id: string): Promise<TaskDetailDto> {
    const row = await this.unscopedTasks.findOrFail(id);
    const task = await this.unscopedTasks.loadEvents(row);
    return {
      ...toTaskSummaryDto(row),
      task: projectTask(task, task.events),
      usage: await this.modelUsage.getTaskUsage(id),
    };
  }

  @Post(':id/cancel')
  @HttpCode(200)
  @ApiOperation({ operationId: 'TasksController_cancel', summary: 'Cancel a task' })
  @ApiOkResponse({ standardSchema: taskDetailSchema })
  async cancelTask(@CurrentActor() actor: Actor, @Param('id') id: string): Promise<TaskDetailDto> {
    await this.adminTaskService.cancelTask(actor, await this.unscopedTasks.findOrFail(id));
    const task = await this.getTask(id);
    if (task.state === State.canceled) return task;
    throw createTaskNotCancelableError(task);
  }

  @Post(':id/retry')
  @ApiOperation({
    operationId: 'TasksController_retry',
    summary: 'Retry a failed, rejected or canceled task as a new task that keeps its finished work',
  })
  @ApiCreatedResponse({ standardSchema: taskDetailSchema })
  async retryTask(
    @CurrentActor() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: retryTaskSchema }) { fromStart }: RetryTaskDto,
  ): Promise<TaskDetailDto> {
    const task = await this.unscopedTasks.findOrFail(id);
    return this.getTask(await this.adminTaskService.retryTask(actor, task, fromStart));
  }
}
