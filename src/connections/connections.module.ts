import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../audit/audit.module.js';
import { ConnectionEntity } from './connection.entity.js';
import { ConnectionRepository } from './connection.repository.js';
import { LocalMcpServerService } from './local-mcp-server.service.js';

const providers = [ConnectionRepository, LocalMcpServerService];

/** Registered models and MCP servers. */
@Module({
  imports: [AuditModule, TypeOrmModule.forFeature([ConnectionEntity])],
  providers,
  exports: providers,
})
export class ConnectionsModule {}
