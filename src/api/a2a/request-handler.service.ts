import { UnsupportedOperationError } from '@a2a-js/sdk/errors';
import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { getCapabilities } from '../../agents/agent-definition.js';
import { AgentCardService } from '../../agents/cards/agent-card.service.js';
import { validateInput } from '../../common/validation.js';
import { Settings } from '../../infrastructure/config/settings.js';
import type { A2aRequestContext } from './a2a-context.js';
import { MessageOperationsService } from './message-operations.service.js';
import { createParamSchemas } from './params.dto.js';
import { assertPushSupported, PushOperationsService } from './push-operations.service.js';
import { TaskOperationsService } from './task-operations.service.js';

type Operations = ReturnType<typeof defineOperations>;
export type Operation = keyof Operations;
export type OperationResult<Name extends Operation> = Awaited<ReturnType<Operations[Name]>>;

/**
 * Dispatches the requests of every binding and version. Operations have their A2A 1.0 names, and
 * their parameters and results are A2A 1.0 JSON.
 */
@Injectable()
export class RequestHandlerService {
  private readonly operations: Operations;

  constructor(
    messageOperations: MessageOperationsService,
    taskOperations: TaskOperationsService,
    pushOperations: PushOperationsService,
    agentCards: AgentCardService,
    settings: Settings,
  ) {
    this.operations = defineOperations(
      messageOperations,
      taskOperations,
      pushOperations,
      agentCards,
      settings,
    );
  }

  hasOperation(name: string): name is Operation {
    return Object.hasOwn(this.operations, name);
  }

  /** @throws ValidationError if `params` does not match the operation's schema. */
  executeOperation<Name extends Operation>(
    name: Name,
    context: A2aRequestContext,
    params: unknown,
  ): Promise<OperationResult<Name>> {
    return this.operations[name](context, params) as Promise<OperationResult<Name>>;
  }
}

function defineOperations(
  messageOperations: MessageOperationsService,
  taskOperations: TaskOperationsService,
  pushOperations: PushOperationsService,
  agentCards: AgentCardService,
  settings: Settings,
) {
  const schemas = createParamSchemas(settings.env.BATON_MAX_ID_BYTES);
  return {
    SendMessage: defineOperation(
      schemas.sendMessage,
      messageOperations.sendMessage.bind(messageOperations),
    ),
    SendStreamingMessage: defineOperation(
      schemas.sendMessage,
      messageOperations.sendStreamingMessage.bind(messageOperations),
      assertStreamingSupported,
    ),
    GetTask: defineOperation(schemas.task, taskOperations.getTask.bind(taskOperations)),
    ListTasks: defineOperation(schemas.listTasks, taskOperations.listTasks.bind(taskOperations)),
    CancelTask: defineOperation(schemas.task, taskOperations.cancelTask.bind(taskOperations)),
    SubscribeToTask: defineOperation(
      schemas.task,
      taskOperations.subscribeToTask.bind(taskOperations),
      assertStreamingSupported,
    ),
    CreateTaskPushNotificationConfig: defineOperation(
      schemas.createPushConfig,
      pushOperations.createConfig.bind(pushOperations),
      assertPushSupported,
    ),
    GetTaskPushNotificationConfig: defineOperation(
      schemas.pushConfig,
      pushOperations.getConfig.bind(pushOperations),
      assertPushSupported,
    ),
    ListTaskPushNotificationConfigs: defineOperation(
      schemas.listPushConfigs,
      pushOperations.listConfigs.bind(pushOperations),
      assertPushSupported,
    ),
    DeleteTaskPushNotificationConfig: defineOperation(
      schemas.pushConfig,
      pushOperations.deleteConfig.bind(pushOperations),
      assertPushSupported,
    ),
    GetExtendedAgentCard: defineOperation(schemas.none, (context) =>
      agentCards.getExtendedCard(context, context.version),
    ),
    // These two are specific to Baton: A2A defines no equivalent.
    ListTaskTransitions: defineOperation(
      schemas.task,
      taskOperations.listTransitions.bind(taskOperations),
    ),
    GetWebhookKey: defineOperation(
      schemas.signingKey,
      pushOperations.getSigningKey.bind(pushOperations),
      assertPushSupported,
    ),
  };
}

/** @param assertSupported Checks the agent's capabilities before the parameters are validated. */
function defineOperation<Params, Result>(
  schema: z.ZodType<Params>,
  handler: (context: A2aRequestContext, params: Params) => Promise<Result> | Result,
  assertSupported?: (context: A2aRequestContext) => void,
) {
  return async (context: A2aRequestContext, params: unknown): Promise<Result> => {
    assertSupported?.(context);
    return await handler(context, validateInput(schema, params ?? {}, 'params'));
  };
}

function assertStreamingSupported({ agent }: A2aRequestContext): void {
  if (getCapabilities(agent.revision.definition).streaming) return;
  throw new UnsupportedOperationError('This agent does not support streaming.');
}
