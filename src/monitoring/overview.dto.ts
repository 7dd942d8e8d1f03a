import { z } from 'zod';

export const overviewQuerySchema = z.object({
  hours: z.coerce.number().int().min(1).max(24).default(1),
});

const taskStatsSchema = z.object({
  completed: z.int(),
  failed: z.int(),
  other: z.int().describe('The number of canceled or rejected tasks'),
  p50Ms: z
    .number()
    .nullable()
    .describe("The median time from a task's last message to its end, accurate to 20%"),
  p95Ms: z.number().nullable(),
});

const nodeSchema = z.object({
  name: z.string(),
  role: z.string(),
  version: z.string(),
  slots: z.int(),
  running: z.int(),
  up: z.boolean().describe('False if its heartbeats stopped without a shutdown'),
  startedAt: z.iso.datetime(),
});

export const overviewSchema = z
  .object({
    queued: z.int(),
    running: z.int(),
    totals: taskStatsSchema,
    series: z.array(
      taskStatsSchema.extend({
        at: z.iso.datetime(),
        queued: z.int().describe('The maximum queue depth in the interval'),
      }),
    ),
    nodes: z.array(nodeSchema),
    failingAgents: z
      .array(z.object({ agent: z.string(), failed: z.int(), completed: z.int() }))
      .describe('Counted from the start of the hour in which the period begins'),
    unhealthyAgents: z.array(z.object({ agent: z.string(), error: z.string() })),
    deadWebhooks: z.int().describe('The count is capped at 1000'),
  })
  .meta({ id: 'Overview' });

export type OverviewQueryDto = z.infer<typeof overviewQuerySchema>;
export type TaskStatsDto = z.infer<typeof taskStatsSchema>;
export type NodeDto = z.infer<typeof nodeSchema>;
export type OverviewDto = z.infer<typeof overviewSchema>;
