import type { LoggerService } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import pretty from 'pino-pretty';
import { getErrorCode, getErrorMessage } from './error-utils.js';

const FLUSH_INTERVAL_MS = 100;
const WARN_LEVEL = 40;

/**
 * Omits an error's other fields, which may contain secrets: HTTP clients attach request headers,
 * and the database driver attaches query parameters.
 */
function serializeError(error: unknown): object {
  if (!(error instanceof Error)) {
    return { message: typeof error === 'object' ? 'Not an Error' : getErrorMessage(error) };
  }
  const cause = error.cause instanceof Error ? getErrorMessage(error.cause) : undefined;
  return { message: getErrorMessage(error), code: getErrorCode(error), cause, stack: error.stack };
}

/** One write for each task would cost more than formatting its line, so lines are buffered. */
const bufferedDestination = process.stdout.isTTY
  ? undefined
  : pino.destination({ sync: true, minLength: 8192, periodicFlush: FLUSH_INTERVAL_MS });
process.on('exit', () => bufferedDestination?.flush());

/** The process's logger. Put user input in fields, where it is escaped, and never in `msg`. */
export const logger = pino(
  {
    base: undefined,
    formatters: { level: (level) => ({ level }) },
    serializers: { err: serializeError },
    hooks: {
      logMethod(args, write, level) {
        write.apply(this, args);
        if (level >= WARN_LEVEL) bufferedDestination?.flush();
      },
    },
  },
  bufferedDestination ?? pretty({ sync: true, singleLine: true, errorLikeObjectKeys: [] }),
);

/**
 * Logs an unexpected error under a new reference id.
 *
 * @returns A message with that id and no details, which is safe to show to the caller.
 */
export function reportInternalError(error: unknown): string {
  const reference = randomUUID();
  logger.error({ err: error, reference }, 'Internal error');
  return `Internal error. The server's log has the details under reference ${reference}.`;
}

export const nestLogger: LoggerService = {
  log: (message: unknown) => logger.debug({ detail: message }, 'Nest'),
  warn: (message: unknown) => logger.warn({ detail: message }, 'Nest'),
  error: (message: unknown) => logger.error({ err: message }, 'Nest'),
};
