import { z } from 'zod';
import { slugSchema } from '../../common/validation.js';

const MAX_STEPS = 2000;
const DAY_MS = 86_400_000;

const stepIdSchema = z
  .string()
  .regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, "-" and "_"');
const liquidSourceSchema = z.string().max(100_000);

const stepSchema = z.strictObject({
  id: stepIdSchema,
  agent: slugSchema.optional(),
  approval: liquidSourceSchema
    .optional()
    .describe('A template for an approval request to the caller. Set either this or agent.'),
  needs: z.array(stepIdSchema).max(MAX_STEPS).default([]),
  when: liquidSourceSchema
    .optional()
    .describe('A condition expression. If it is false, the step is skipped.'),
  input: liquidSourceSchema
    .optional()
    .describe(
      "A template for the step's message. Default: the output of the steps in needs, or the caller's message.",
    ),
  attach: z
    .array(stepIdSchema)
    .max(100)
    .optional()
    .describe('Step IDs, or "input", whose data and file parts are added to the message'),
  forEach: liquidSourceSchema
    .optional()
    .describe('An expression that evaluates to a list. The agent is called for each item.'),
  parallel: z
    .int()
    .min(1)
    .max(1000)
    .optional()
    .describe('The maximum number of concurrent forEach items. Default: 4.'),
  timeoutMs: z
    .int()
    .min(1)
    .max(14 * DAY_MS)
    .optional(),
  retries: z.int().min(0).max(100).optional(),
  backoffMs: z
    .int()
    .min(0)
    .max(60_000)
    .optional()
    .describe('The delay before the first retry. It doubles with each further retry.'),
  onFailure: z
    .enum(['fail', 'continue'])
    .optional()
    .describe('Whether the workflow fails or continues if the step fails. Default: fail.'),
});

export const workflowConfigSchema = z.strictObject({
  steps: z.array(stepSchema).min(1).max(MAX_STEPS),
  output: z
    .array(stepIdSchema)
    .min(1)
    .max(MAX_STEPS)
    .describe("The steps whose results become the workflow's artifacts"),
});

export type StepConfig = z.output<typeof stepSchema>;
export type WorkflowConfig = z.output<typeof workflowConfigSchema>;
