import { type BeforeApplicationShutdown, Module } from '@nestjs/common';
import { HttpAdapterHost, NestFactory } from '@nestjs/core';
import type { ExpressAdapter, NestExpressApplication } from '@nestjs/platform-express';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { AgentsModule } from '../agents/agents.module.js';
import { IdentityProviderService } from '../auth/oidc/identity-provider.service.js';
import { nestLogger } from '../common/logger.js';
import type { Settings } from '../infrastructure/config/settings.js';
import type { EncryptionService } from '../infrastructure/crypto/encryption.service.js';
import { HttpAdapter } from '../infrastructure/http/http-adapter.js';
import { ProblemFilter } from '../infrastructure/http/problem.filter.js';
import { InfrastructureModule } from '../infrastructure/infrastructure.module.js';
import { RESPONSE_FLUSH_TIMEOUT_MS } from '../infrastructure/lifecycle/shutdown.service.js';
import { MonitoringModule } from '../monitoring/monitoring.module.js';
import { DeletedAgentTasksService } from '../scheduling/deleted-agent-tasks.service.js';
import { SchedulingModule } from '../scheduling/scheduling.module.js';
import { ApiModule } from './api.module.js';
import { WorkerModule } from './worker.module.js';

const MODULES_BY_ROLE = {
  all: [ApiModule, WorkerModule],
  api: [ApiModule],
  worker: [WorkerModule],
};

@Module({})
class RootModule implements BeforeApplicationShutdown {
  constructor(private readonly adapterHost: HttpAdapterHost<ExpressAdapter>) {}

  /** Nest waits for every connection to end, and that of a caller that stops reading never does. */
  beforeApplicationShutdown(): void {
    const server = this.adapterHost.httpAdapter.getHttpServer();
    setTimeout(() => server.closeAllConnections(), RESPONSE_FLUSH_TIMEOUT_MS);
  }
}

/** Creates and initializes the Nest application for `BATON_ROLE`. It does not listen yet. */
export async function createApplication(
  settings: Settings,
  encryption: EncryptionService,
): Promise<NestExpressApplication> {
  const role = settings.env.BATON_ROLE;
  const app = await NestFactory.create<NestExpressApplication>(
    {
      module: RootModule,
      imports: [
        InfrastructureModule.forRoot(settings, encryption),
        ...MODULES_BY_ROLE[role],
        MonitoringModule,
        AgentsModule,
        SchedulingModule,
      ],
      providers: [DeletedAgentTasksService],
    },
    new HttpAdapter(),
    { logger: nestLogger, bodyParser: false, abortOnError: false },
  );
  app.useGlobalFilters(new ProblemFilter());
  if (role !== 'worker') serveOpenApi(app, settings);
  await app.get(IdentityProviderService).preloadMetadata();
  return app.init();
}

function serveOpenApi(app: NestExpressApplication, { publicUrl }: Settings): void {
  const baseDocument = new DocumentBuilder()
    .setTitle('Baton admin API')
    .setVersion('1')
    .setOpenAPIVersion('3.1.0')
    .addServer(publicUrl)
    .addApiKey({ type: 'apiKey', in: 'header', name: 'X-API-Key' }, 'apiKey')
    .addSecurityRequirements('apiKey')
    .build();
  SwaggerModule.setup('admin/docs', app, () => SwaggerModule.createDocument(app, baseDocument), {
    raw: ['json'],
    jsonDocumentUrl: 'admin/openapi.json',
    customSiteTitle: 'Baton admin API',
    swaggerOptions: { validatorUrl: null },
  });
}
