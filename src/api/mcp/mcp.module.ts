import { Module } from '@nestjs/common';
import { AgentsModule } from '../../agents/agents.module.js';
import { AgentCardsModule } from '../../agents/cards/agent-cards.module.js';
import { AuthModule } from '../../auth/auth.module.js';
import { MessagingModule } from '../../messaging/messaging.module.js';
import { McpCancellationService } from './mcp-cancellation.service.js';
import { McpCatalogService } from './mcp-catalog.service.js';
import { McpServerFactory } from './mcp-server.factory.js';
import { McpController } from './mcp.controller.js';
import { ToolCallService } from './tool-call.service.js';

/** Exposes agents as MCP tools, and their cards as MCP resources. */
@Module({
  imports: [AgentCardsModule, AgentsModule, AuthModule, MessagingModule],
  controllers: [McpController],
  providers: [McpServerFactory, McpCatalogService, ToolCallService, McpCancellationService],
})
export class McpModule {}
