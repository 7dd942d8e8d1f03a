import { z } from 'zod';
import { createPageQuerySchema } from '../../common/pagination.js';
import { idSchema, storableTextSchema } from '../../common/validation.js';
import { formatState, STATES } from '../../protocol/states.js';
import type { Task } from '../../protocol/types.js';
import type { TaskEntity } from '../../tasks/entities/task.entity.js';
import { taskIdSchema } from '../../tasks/task-list.repository.js';
import { ownerSchema, usageSchema } from '../../usage/usage.dto.js';

export const taskListQuerySchema = createPageQuerySchema(taskIdSchema).extend({
  agent: storableTextSchema.optional(),
  client: ownerSchema
    .optional()
    .describe("A client's id, a token's `issuer#subject`, or `anonymous`"),
  contextId: storableTextSchema.optional(),
  parentId: idSchema.optional().describe('Lists only the children of this task'),
  place: z
    .enum(['queued', 'running'])
    .optional()
    .describe('Lists only tasks that are waiting for a worker, or that are running on one'),
  roots: z.stringbool().optional().describe('Excludes child tasks'),
  state: z
    .preprocess(
      (value) => STATES.find((state) => formatState(state) === value) ?? value,
      z.enum(STATES),
    )
    .optional()
    .describe('Also accepts the short form, such as `input-required`'),
});

export const taskSummarySchema = z
  .object({
    id: z.string(),
    agent: z.string(),
    client: z.string(),
    contextId: z.string(),
    parentId: z.string().optional().describe('The task that called this one'),
    callName: z.string().optional().describe("The parent's name for the call, such as a step's id"),
    retryOf: z.string().optional().describe('The task that this one retries'),
    retriedAs: z.string().optional().describe('The task that retries this one'),
    state: z.enum(STATES),
    queued: z.boolean().describe('Whether the task is waiting for a worker'),
    failedAttempts: z.int().describe('The number of failed runs of the current turn'),
    events: z.int().describe("The sequence number of the task's last event"),
    createdAt: z.iso.datetime(),
    updatedAt: z.iso.datetime(),
  })
  .meta({ id: 'TaskSummary' });

export const taskDetailSchema = taskSummarySchema
  .extend({
    task: z.looseObject({}).describe('The task as its caller receives it in A2A 1.0'),
    usage: z
      .object({ own: usageSchema, total: usageSchema })
      .describe("Model usage. `total` includes the task's descendants"),
  })
  .meta({ id: 'TaskDetail' });

export const retryTaskSchema = z
  .strictObject({
    fromStart: z
      .boolean()
      .default(false)
      .describe('Repeats the steps and the child tasks that the task has finished'),
  })
  .prefault({});

export type RetryTaskDto = z.infer<typeof retryTaskSchema>;
export type TaskListQueryDto = z.infer<typeof taskListQuerySchema>;
export type TaskSummaryDto = z.infer<typeof taskSummarySchema>;
export type TaskDetailDto = Omit<z.infer<typeof taskDetailSchema>, 'task'> & { task: Task };

export function toTaskSummaryDto(row: TaskEntity): TaskSummaryDto {
  return {
    id: row.id,
    agent: row.agent,
    client: row.owner,
    contextId: row.contextId,
    parentId: row.parentId ?? undefined,
    callName: row.callName ?? undefined,
    retryOf: row.retryOf ?? undefined,
    retriedAs: row.retriedAs ?? undefined,
    state: row.state,
    queued: row.queuedAt !== null,
    failedAttempts: row.attempts,
    events: row.seq,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.statusAt.toISOString(),
  };
}
