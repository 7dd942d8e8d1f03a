import { AsyncLocalStorage } from 'node:async_hooks';
import { logger } from '../common/logger.js';
import type { Environment } from '../infrastructure/config/environment.js';
import { toLoggableError } from './run-telemetry.js';

/** How long an agent has to await a promise after its rejection. */
const REJECTION_GRACE_MS = 1000;

type ErrorHandler = () => void;

const handlerStorage = new AsyncLocalStorage<ErrorHandler>();

/** Calls `onError` for an uncaught error from a timer, a callback or a promise of `operation`. */
export function runWithErrorHandler<T>(onError: ErrorHandler, operation: () => T): T {
  return handlerStorage.run(onError, operation);
}

/** Lets an agent start a step or a call, and await its failure only much later. */
export function allowLateHandling<T>(operation: Promise<T>): Promise<T> {
  operation.catch(() => {});
  return operation;
}

/**
 * For processes that run agents. An uncaught error in one agent must not end the runs of the
 * others, so it is logged, fails the run that it came from, and the process continues.
 */
export function handleUncaughtErrors(env: Environment): void {
  const rejectionTimers = new WeakMap<Promise<unknown>, NodeJS.Timeout>();

  process.on('uncaughtException', (error) => {
    logger.error({ err: toLoggableError(error, env) }, 'Uncaught exception');
    handlerStorage.getStore()?.();
  });
  process.on('unhandledRejection', (error, promise) => {
    logger.error({ err: toLoggableError(error, env) }, 'Unhandled rejection');
    const onError = handlerStorage.getStore();
    if (onError) rejectionTimers.set(promise, setTimeout(onError, REJECTION_GRACE_MS).unref());
  });
  process.on('rejectionHandled', (promise) => clearTimeout(rejectionTimers.get(promise)));
}

/** For processes that run no agents. There, an uncaught error is Baton's, and its state is unknown. */
export function exitOnUncaughtErrors(env: Environment): void {
  process.on('uncaughtException', (error) => {
    logger.error({ err: toLoggableError(error, env) }, 'Uncaught exception; exiting');
    process.exit(1);
  });
}
