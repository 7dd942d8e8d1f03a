import { BullModule } from '@nestjs/bullmq';
import { type DynamicModule, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import pg from 'pg';
import { Settings } from './config/settings.js';
import { EncryptionService } from './crypto/encryption.service.js';
import { ConfigCacheService } from './database/config-cache.service.js';
import {
  buildPoolOptions,
  IDLE_TRANSACTION_TIMEOUT_SQL,
  logLostConnection,
} from './database/connection.js';
import { DatabaseService } from './database/database.service.js';
import { OrmPool } from './database/orm-pool.js';
import { PgListenerService } from './database/pg-listener.service.js';
import { HealthController } from './lifecycle/health.controller.js';
import { ReadinessService } from './lifecycle/readiness.service.js';
import { ShutdownService } from './lifecycle/shutdown.service.js';
import { OutboundHttpService } from './outbound-http/outbound-http.service.js';
import { QueueConnectionService } from './queue/queue-connection.service.js';

const ORM_POOL_SIZE = 4;

/** The global providers that every role uses: settings, database, queues and health checks. */
@Module({})
export class InfrastructureModule {
  static forRoot(settings: Settings, encryption: EncryptionService): DynamicModule {
    const services = [
      DatabaseService,
      PgListenerService,
      ConfigCacheService,
      QueueConnectionService,
      ReadinessService,
      ShutdownService,
      OutboundHttpService,
    ];
    return {
      module: InfrastructureModule,
      global: true,
      imports: [
        TypeOrmModule.forRootAsync({
          useFactory: () => ({
            type: 'postgres',
            driver: { ...pg, Pool: OrmPool },
            extra: buildPoolOptions(
              settings.databaseUrl,
              ORM_POOL_SIZE,
              IDLE_TRANSACTION_TIMEOUT_SQL,
            ),
            poolErrorHandler: logLostConnection,
            installExtensions: false,
            autoLoadEntities: true,
          }),
        }),
        BullModule.forRootAsync({
          inject: [QueueConnectionService],
          useFactory: ({ options }: QueueConnectionService) => ({ connection: options }),
        }),
      ],
      controllers: [HealthController],
      providers: [
        { provide: Settings, useValue: settings },
        { provide: EncryptionService, useValue: encryption },
        ...services,
      ],
      exports: [Settings, EncryptionService, ...services],
    };
  }
}
