import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../audit/audit.module.js';
import { RateLimitsModule } from '../rate-limits/rate-limits.module.js';
import { AccessControlService } from './access-control.service.js';
import { ApiKeyEntity } from './api-keys/api-key.entity.js';
import { ApiKeyRepository } from './api-keys/api-key.repository.js';
import { ApiKeyStrategy } from './api-keys/api-key.strategy.js';
import { ClientEntity } from './clients/client.entity.js';
import { ClientRepository } from './clients/client.repository.js';
import { AccessTokenStrategy } from './oidc/access-token.strategy.js';
import { GroupEntity } from './oidc/group.entity.js';
import { GroupRepository } from './oidc/group.repository.js';
import { IdentityProviderService } from './oidc/identity-provider.service.js';
import { RouteGuard } from './route.guard.js';
import { SessionEntity } from './sessions/session.entity.js';
import { SessionService } from './sessions/session.service.js';

const exportedProviders = [
  AccessControlService,
  ClientRepository,
  ApiKeyRepository,
  GroupRepository,
  IdentityProviderService,
  SessionService,
];

@Module({
  imports: [
    TypeOrmModule.forFeature([ClientEntity, ApiKeyEntity, GroupEntity, SessionEntity]),
    AuditModule,
    RateLimitsModule,
  ],
  providers: [
    ...exportedProviders,
    ApiKeyStrategy,
    AccessTokenStrategy,
    { provide: APP_GUARD, useClass: RouteGuard },
  ],
  exports: exportedProviders,
})
export class AuthModule {}
