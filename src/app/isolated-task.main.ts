/**
 * The entry point of a child process that runs one task. `IsolatedTaskProcessor` starts it with the
 * task's id and the job's key (`<queue>/<job id>`) as arguments.
 */
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { getErrorMessage } from '../common/error-utils.js';
import { logger, nestLogger } from '../common/logger.js';
import { ExecutionModule } from '../execution/execution.module.js';
import { TaskRunnerService } from '../execution/task-runner.service.js';
import { handleUncaughtErrors } from '../execution/uncaught-errors.js';
import { parseEnvironment, removeSecretsFromEnv } from '../infrastructure/config/environment.js';
import { Settings } from '../infrastructure/config/settings.js';
import { prepareDatabase } from '../infrastructure/database/prepare-database.js';
import { InfrastructureModule } from '../infrastructure/infrastructure.module.js';
import { startTracing, stopTracing } from '../infrastructure/telemetry/tracing.js';
import { TaskLeaseRepository } from '../scheduling/task-lease.repository.js';

@Module({ imports: [ExecutionModule] })
class IsolatedTaskModule {}

async function runIsolatedTask(taskId: string, jobKey: string): Promise<void> {
  const env = parseEnvironment(process.env);
  removeSecretsFromEnv();
  logger.level = env.BATON_LOG_LEVEL;
  await startTracing(process.env);
  const settings = new Settings(env, env.DATABASE_URL ?? '', env.BATON_SECRET_KEY ?? '');
  const infrastructureModule = InfrastructureModule.forRoot(
    settings,
    await prepareDatabase(settings),
  );
  const app = await NestFactory.createApplicationContext(
    { module: IsolatedTaskModule, imports: [infrastructureModule] },
    { logger: nestLogger, abortOnError: false },
  );
  handleUncaughtErrors(env);
  const runner = app.get(TaskRunnerService);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => void runner.drain());
  if (runner.tryAcquireSlot()) {
    // Draining requeues a task that waits for a child. Isolated processes are limited, so a parent
    // that waited in one could deadlock with a child that needs one.
    runner.startDraining();
    await runner.run(() => app.get(TaskLeaseRepository).claimIsolated(taskId, jobKey));
  }
  await app.close();
  await stopTracing();
}

// The process must not outlive the worker that started it.
process.on('disconnect', () => process.exit(1));
try {
  if (process.connected) await runIsolatedTask(process.argv[2] ?? '', process.argv[3] ?? '');
} catch (error) {
  logger.error({ reason: getErrorMessage(error) }, 'Failed to run a task in an isolated process');
  process.exitCode = 1;
}
process.exit();
