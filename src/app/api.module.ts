import { Module } from '@nestjs/common';
import { A2aModule } from '../api/a2a/a2a.module.js';
import { McpModule } from '../api/mcp/mcp.module.js';
import { AdminModule } from './admin.module.js';

/** The `api` role. Express matches routes in order of registration, so A2A's come first. */
@Module({ imports: [A2aModule, McpModule, AdminModule] })
export class ApiModule {}
