import type { NestExpressApplication } from '@nestjs/platform-express';
import { CodeRegistrationService } from '../agents/code/code-registration.service.js';
import { GrpcServerService } from '../api/a2a/grpc/grpc-server.service.js';
import { logger } from '../common/logger.js';
import { withTimeout } from '../common/timeout.js';
import { exitOnUncaughtErrors, handleUncaughtErrors } from '../execution/uncaught-errors.js';
import type { Settings } from '../infrastructure/config/settings.js';
import type { EncryptionService } from '../infrastructure/crypto/encryption.service.js';
import { assertPortAvailable, toListenError } from '../infrastructure/http/ports.js';
import { assertRedisReachable } from '../infrastructure/queue/assert-redis-reachable.js';
import { startTracing, stopTracing } from '../infrastructure/telemetry/tracing.js';
import { formatBanner } from './banner.js';
import { readEnvironment, withDatabase } from './bootstrap.js';
import { createApplication } from './create-application.js';
import { prepareFirstRun } from './first-run.js';

/** The time that closing the application may take in addition to `BATON_DRAIN_MS`. */
const CLOSE_TIMEOUT_MS = 10_000;
const SPAN_FLUSH_TIMEOUT_MS = 2000;

/** Runs the server until the process receives SIGINT, SIGTERM or SIGHUP. */
export async function runServer(): Promise<void> {
  const env = readEnvironment();
  await startTracing(process.env);
  await assertPortAvailable('PORT', env.HOST, env.PORT);
  if (env.BATON_ROLE !== 'worker') await assertPortAvailable('GRPC_PORT', env.HOST, env.GRPC_PORT);
  if (env.REDIS_URL) await assertRedisReachable(env.REDIS_URL);

  // The listeners are never removed. npm forwards Ctrl-C, so the signal arrives twice, and the
  // second one must not terminate the process while it drains.
  const shutdownSignal = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  await withDatabase(env, (settings, encryption) =>
    runApplication(settings, encryption, shutdownSignal),
  );
}

async function runApplication(
  settings: Settings,
  encryption: EncryptionService,
  shutdownSignal: Promise<unknown>,
): Promise<void> {
  const { HOST, PORT, BATON_ROLE, BATON_DRAIN_MS } = settings.env;
  if (BATON_ROLE === 'api') exitOnUncaughtErrors(settings.env);
  else handleUncaughtErrors(settings.env);
  const app = await createApplication(settings, encryption);
  try {
    const firstRun = BATON_ROLE === 'worker' ? undefined : await prepareFirstRun(app, settings);
    await app.get(CodeRegistrationService).start();
    await app.listen(PORT, HOST).catch((error: unknown) => {
      throw toListenError('PORT', HOST, PORT, error);
    });
    if (BATON_ROLE !== 'worker') await app.get(GrpcServerService).listen();
    console.log(formatBanner(settings, firstRun));
    await shutdownSignal;
    logger.info('Stopping');
  } finally {
    stopListening(app);
    const timeoutMs = BATON_DRAIN_MS + CLOSE_TIMEOUT_MS;
    await withTimeout(app.close(), timeoutMs, () =>
      logger.warn(`Shutdown timed out after ${timeoutMs} ms`),
    );
    await withTimeout(stopTracing(), SPAN_FLUSH_TIMEOUT_MS, () => {});
  }
}

/** Stops accepting connections. A request on an open one is still served, and then closes it. */
function stopListening(app: NestExpressApplication): void {
  const server = app.getHttpServer();
  server.prependListener('request', (_, response) => response.setHeader('Connection', 'close'));
  server.close();
}
