import type { Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { slugSchema, storableTextSchema } from '../../common/validation.js';
import { protoStruct } from '../../protocol/proto-json.js';

const optionalIdSchema = storableTextSchema.nullish();

const fileSchema = z
  .object({
    base64: z.string().optional(),
    url: z.string().optional(),
    filename: z.string().optional(),
    mediaType: z.string().optional(),
  })
  .describe('Has either base64 or url');

export const sendInputSchema = z
  .object({
    input: z.string().describe('The request, or the answer to a question'),
    data: protoStruct
      .meta({ type: 'object', additionalProperties: {} })
      .nullish()
      .describe('For an agent that accepts JSON'),
    files: z.array(fileSchema).max(100).nullish(),
    taskId: optionalIdSchema.describe('Only to answer a question: the task that asked it'),
    inReplyTo: optionalIdSchema.describe('With taskId: the questionId of the question to answer'),
    contextId: optionalIdSchema.describe('From an earlier result, to continue that conversation'),
  })
  .refine(({ taskId, inReplyTo }) => !inReplyTo || taskId, {
    path: ['taskId'],
    error: 'is required with inReplyTo',
  });

export type SendInput = z.output<typeof sendInputSchema>;

export const taskInputSchema = z.object({ agent: slugSchema, taskId: storableTextSchema });

function toToolInputSchema(schema: z.ZodType): Tool['inputSchema'] {
  return {
    ...schema.toJSONSchema({ io: 'input', unrepresentable: 'any' }),
    $schema: undefined,
  } as Tool['inputSchema'];
}

export const SEND_INPUT_JSON_SCHEMA = toToolInputSchema(sendInputSchema);

/** Slugs are lowercase, so these names cannot collide with an agent's tool. */
export const TASK_TOOLS: Tool[] = [
  {
    name: 'getTask',
    description: "Waits for an agent's task that was still running, and returns its result.",
    inputSchema: toToolInputSchema(taskInputSchema),
    annotations: { readOnlyHint: true },
  },
  {
    name: 'cancelTask',
    description: "Cancels an agent's task.",
    inputSchema: toToolInputSchema(taskInputSchema),
    annotations: { idempotentHint: true },
  },
];
