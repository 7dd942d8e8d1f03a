import { z } from 'zod';
import { STATES } from '../../protocol/states.js';
import type { StreamResponse } from '../../protocol/types.js';
import {
  HANDOVER_KINDS,
  type TaskHandoverEntity,
} from '../../tasks/entities/task-handover.entity.js';
import type { StepRecord } from '../../tasks/step-record.js';
import { taskSummarySchema } from './task.dto.js';

const MAX_STEP_RESULT_LENGTH = 4000;

const handoverSchema = z.object({
  at: z.iso.datetime(),
  kind: z.enum(HANDOVER_KINDS),
  node: z.string().optional(),
  job: z.string().optional().describe("The job's path in the job dashboard, relative to `queue/`"),
  reason: z.string().optional(),
});

export const taskTimelineSchema = taskSummarySchema
  .extend({
    clientName: z.string().optional(),
    revision: z.int(),
    requestId: z.string().optional(),
    traceId: z.string().optional(),
    transitions: z.array(z.object({ state: z.enum(STATES), timestamp: z.iso.datetime() })),
    handovers: z.array(handoverSchema),
    descendants: z.array(taskSummarySchema).describe('The first 500, in breadth-first order'),
    steps: z
      .array(z.object({ id: z.string(), agent: z.string().optional(), needs: z.array(z.string()) }))
      .optional()
      .describe("A workflow's dependency graph"),
  })
  .meta({ id: 'TaskTimeline' });

export const taskStepsSchema = z.object({
  items: z.array(
    z.object({
      key: z.string(),
      result: z.string().describe(`JSON, truncated to ${MAX_STEP_RESULT_LENGTH} characters`),
    }),
  ),
});

export const taskUpdatesQuerySchema = z.object({
  after: z.coerce
    .number()
    .pipe(z.int32().min(1))
    .default(1)
    .describe('Returns the updates after the event with this sequence number'),
});

export const taskUpdatesSchema = z.object({
  items: z.array(z.looseObject({})).describe('Stream responses in the format of A2A 1.0'),
  events: z.int().describe('The sequence number of the last item. Pass it as the next `after`'),
});

export type TaskTimelineDto = z.infer<typeof taskTimelineSchema>;
export type TaskStepsDto = z.infer<typeof taskStepsSchema>;
export type TaskUpdatesQueryDto = z.infer<typeof taskUpdatesQuerySchema>;
export type TaskUpdatesDto = Omit<z.infer<typeof taskUpdatesSchema>, 'items'> & {
  items: StreamResponse[];
};

export function toHandoverDto(row: TaskHandoverEntity): z.infer<typeof handoverSchema> {
  return {
    at: row.at.toISOString(),
    kind: row.kind,
    node: row.node ?? undefined,
    job: row.job ?? undefined,
    reason: row.reason ?? undefined,
  };
}

/** Omits the records that have no result. */
export function toTaskStepsDto(records: StepRecord[]): TaskStepsDto {
  const items = records.flatMap((record) =>
    'result' in record
      ? { key: record.key, result: JSON.stringify(record.result).slice(0, MAX_STEP_RESULT_LENGTH) }
      : [],
  );
  return { items };
}
