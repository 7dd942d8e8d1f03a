import { z } from 'zod';
import { createCursorSchema } from '../../common/pagination.js';
import { timestampSchema } from '../../common/validation.js';
import { createCallerIdSchema, createCallerMessageSchema } from '../../messaging/message.dto.js';
import {
  protoEnum,
  protoInteger,
  protoList,
  protoObject,
  protoOptional,
  protoStruct,
} from '../../protocol/proto-json.js';
import { STATES } from '../../protocol/states.js';
import { taskListPositionSchema } from '../../tasks/task-list.repository.js';
import { type WebhookTarget, webhookTargetShape } from '../../webhooks/webhook-target.js';

const historyLengthSchema = protoInteger(0).optional();

/** Creates the schemas of the operations' parameters, in the JSON encoding of A2A 1.0. */
export function createParamSchemas(maxIdBytes: number) {
  const idSchema = createCallerIdSchema(maxIdBytes);
  const requiredIdSchema = idSchema.min(1, 'is required');
  const messageSchema = createCallerMessageSchema(maxIdBytes);
  const optionalIdSchema = protoOptional([''], idSchema);
  const pushConfigShape = { id: optionalIdSchema, ...webhookTargetShape };

  return {
    none: z.unknown(),
    sendMessage: protoObject({
      message: messageSchema,
      configuration: protoObject({
        acceptedOutputModes: protoList(z.string()).optional(),
        taskPushNotificationConfig: protoObject(pushConfigShape).optional(),
        historyLength: historyLengthSchema,
        returnImmediately: z.boolean().optional(),
      }).optional(),
      metadata: protoStruct.optional(),
    }),
    task: protoObject({ id: requiredIdSchema, historyLength: historyLengthSchema }),
    listTasks: protoObject({
      contextId: optionalIdSchema,
      status: protoOptional(['', 0, 'TASK_STATE_UNSPECIFIED'], protoEnum(STATES)),
      pageSize: protoInteger(1, 100).default(50),
      pageToken: protoOptional([''], createCursorSchema(taskListPositionSchema)),
      historyLength: historyLengthSchema,
      statusTimestampAfter: protoOptional([''], timestampSchema),
      includeArtifacts: z.union([z.boolean(), z.stringbool()], 'must be true or false').optional(),
    }),
    createPushConfig: protoObject({ taskId: requiredIdSchema, ...pushConfigShape }),
    pushConfig: protoObject({ taskId: requiredIdSchema, id: optionalIdSchema }),
    listPushConfigs: protoObject({
      taskId: requiredIdSchema,
      pageSize: protoInteger(0).optional(),
      pageToken: protoOptional([''], createCursorSchema(z.int().min(0))),
    }),
    signingKey: protoObject({ taskId: optionalIdSchema }),
  };
}

type ParamSchemas = ReturnType<typeof createParamSchemas>;
export type Params<Name extends keyof ParamSchemas> = z.output<ParamSchemas[Name]>;
export type InlinePushConfig = WebhookTarget & { id?: string };
