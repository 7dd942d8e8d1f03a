import { Module } from '@nestjs/common';
import { ConnectionsModule } from '../connections/connections.module.js';
import { LlmService } from './llm.service.js';

@Module({ imports: [ConnectionsModule], providers: [LlmService], exports: [LlmService] })
export class LlmModule {}
