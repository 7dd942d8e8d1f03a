import { Module } from '@nestjs/common';
import { AuthModule } from '../../auth/auth.module.js';
import { AgentsModule } from '../agents.module.js';
import { SigningModule } from '../signing/signing.module.js';
import { AgentCardService } from './agent-card.service.js';

@Module({
  imports: [AgentsModule, AuthModule, SigningModule],
  providers: [AgentCardService],
  exports: [AgentCardService],
})
export class AgentCardsModule {}
