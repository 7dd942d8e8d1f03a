import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../audit/audit.module.js';
import { AuthModule } from '../auth/auth.module.js';
import { ConnectionsModule } from '../connections/connections.module.js';
import { AgentAccessService } from './agent-access.service.js';
import { AGENT_CHECK_QUEUE, AgentCheckService } from './agent-check.service.js';
import { AgentDeletionEntity } from './agent-deletion.entity.js';
import { AgentLoaderService } from './agent-loader.service.js';
import { AgentRegistrationService } from './agent-registration.service.js';
import { AgentEntity } from './agent.entity.js';
import { AgentRepository } from './agent.repository.js';
import { CodeRegistrationService } from './code/code-registration.service.js';
import { CodeEntity } from './code/code.entity.js';
import { CodeRepository } from './code/code.repository.js';
import { DirectoryEntity } from './directory/directory.entity.js';
import { DirectoryRepository } from './directory/directory.repository.js';
import { RemoteImportService } from './remotes/remote-import.service.js';
import { RemoteEntity } from './remotes/remote.entity.js';
import { RemoteRepository } from './remotes/remote.repository.js';
import { RevisionEntity } from './revision.entity.js';

const exportedProviders = [
  AgentRepository,
  AgentLoaderService,
  AgentCheckService,
  AgentRegistrationService,
  RemoteRepository,
  RemoteImportService,
  DirectoryRepository,
  AgentAccessService,
];

@Module({
  imports: [
    AuditModule,
    AuthModule,
    ConnectionsModule,
    TypeOrmModule.forFeature([
      AgentEntity,
      AgentDeletionEntity,
      CodeEntity,
      RevisionEntity,
      RemoteEntity,
      DirectoryEntity,
    ]),
    BullModule.registerQueue({ name: AGENT_CHECK_QUEUE }),
  ],
  providers: [CodeRepository, CodeRegistrationService, ...exportedProviders],
  exports: exportedProviders,
})
export class AgentsModule {}
