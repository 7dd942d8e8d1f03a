import { Controller, Delete, Get, Post, Req, Res, type Type } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { Allow } from '../../../infrastructure/http/allow.decorator.js';
import type { Operation } from '../request-handler.service.js';
import { type AgentRequest, REST_BASE_PATH } from './http-request.js';
import { RestBindingService } from './rest-binding.service.js';

const PUSH_CONFIGS_PATH = 'tasks/:taskId/pushNotificationConfigs';

/**
 * Routes are matched in this order. `SubscribeToTask` has two, because the text of the
 * specification and its proto file give different HTTP methods.
 */
const ROUTES: [typeof Get, string, Operation][] = [
  [Post, 'message\\:send', 'SendMessage'],
  [Post, 'message\\:stream', 'SendStreamingMessage'],
  [Post, 'tasks/:id\\:cancel', 'CancelTask'],
  [Post, 'tasks/:id\\:subscribe', 'SubscribeToTask'],
  [Get, 'tasks/:id\\:subscribe', 'SubscribeToTask'],
  [Get, 'tasks/:id', 'GetTask'],
  [Get, 'tasks', 'ListTasks'],
  [Post, PUSH_CONFIGS_PATH, 'CreateTaskPushNotificationConfig'],
  [Get, PUSH_CONFIGS_PATH, 'ListTaskPushNotificationConfigs'],
  [Get, `${PUSH_CONFIGS_PATH}/:id`, 'GetTaskPushNotificationConfig'],
  [Delete, `${PUSH_CONFIGS_PATH}/:id`, 'DeleteTaskPushNotificationConfig'],
  [Get, 'extendedAgentCard', 'GetExtendedAgentCard'],
  [Get, 'tasks/:id/transitions', 'ListTaskTransitions'],
  [Get, 'webhookKey', 'GetWebhookKey'],
];

/** Nest binds a method to one route, so each route gets a controller. */
export const restControllers = ROUTES.map(([HttpMethod, path, operation]) => {
  @Controller(REST_BASE_PATH)
  @Allow('agent-callers')
  @ApiExcludeController()
  class RestController {
    constructor(private readonly restBinding: RestBindingService) {}

    @HttpMethod(path)
    handleRequest(@Req() request: AgentRequest, @Res() response: Response): Promise<void> {
      return this.restBinding.handleRequest(operation, request, response);
    }
  }
  return RestController as Type;
});
