import { Module } from '@nestjs/common';
import { ConnectionsModule } from '../connections/connections.module.js';
import { McpConnectionPool } from './mcp-connection-pool.service.js';

@Module({
  imports: [ConnectionsModule],
  providers: [McpConnectionPool],
  exports: [McpConnectionPool],
})
export class McpClientModule {}
