import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { readEnvironment, withDatabase } from '../app/bootstrap.js';
import { AuditModule } from '../audit/audit.module.js';
import { ApiKeyEntity } from '../auth/api-keys/api-key.entity.js';
import { ClientEntity } from '../auth/clients/client.entity.js';
import { ClientRepository } from '../auth/clients/client.repository.js';
import { InfrastructureModule } from '../infrastructure/infrastructure.module.js';

@Module({
  imports: [TypeOrmModule.forFeature([ClientEntity, ApiKeyEntity]), AuditModule],
  providers: [ClientRepository],
})
class AdminKeyModule {}

/** Recovers admin access with the server's settings alone, whether or not the server is running. */
export function printAdminKey(): Promise<void> {
  return withDatabase(readEnvironment(), async (settings, encryption) => {
    const app = await NestFactory.createApplicationContext(
      { module: AdminKeyModule, imports: [InfrastructureModule.forRoot(settings, encryption)] },
      { logger: false, abortOnError: false },
    );
    try {
      const { key } = await app.get(ClientRepository).recoverAdmin();
      console.log(key);
    } finally {
      await app.close();
    }
  });
}
