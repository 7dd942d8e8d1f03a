import { Module } from '@nestjs/common';
import { AgentsModule } from '../../agents/agents.module.js';
import { AgentCardsModule } from '../../agents/cards/agent-cards.module.js';
import { AuthModule } from '../../auth/auth.module.js';
import { MessagingModule } from '../../messaging/messaging.module.js';
import { WebhooksModule } from '../../webhooks/webhooks.module.js';
import { GrpcBindingService } from './grpc/grpc-binding.service.js';
import { GrpcServerService } from './grpc/grpc-server.service.js';
import { AgentCardController } from './http/agent-card.controller.js';
import { DirectoryController } from './http/directory.controller.js';
import { JsonRpcController } from './http/json-rpc.controller.js';
import { LegacyJsonRpcService } from './http/legacy-json-rpc.service.js';
import { LegacyRestController } from './http/legacy-rest.controller.js';
import { RestBindingService } from './http/rest-binding.service.js';
import { restControllers } from './http/rest.controller.js';
import { MessageOperationsService } from './message-operations.service.js';
import { PushOperationsService } from './push-operations.service.js';
import { RequestHandlerService } from './request-handler.service.js';
import { SdkHandlerService } from './sdk-transport/sdk-handler.service.js';
import { TaskOperationsService } from './task-operations.service.js';

const operationProviders = [
  RequestHandlerService,
  MessageOperationsService,
  TaskOperationsService,
  PushOperationsService,
];
const bindingProviders = [
  SdkHandlerService,
  LegacyJsonRpcService,
  RestBindingService,
  GrpcBindingService,
  GrpcServerService,
];

@Module({
  imports: [AgentCardsModule, AgentsModule, AuthModule, MessagingModule, WebhooksModule],
  controllers: [
    JsonRpcController,
    ...restControllers,
    LegacyRestController,
    AgentCardController,
    DirectoryController,
  ],
  providers: [...operationProviders, ...bindingProviders],
})
export class A2aModule {}
