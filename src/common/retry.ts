import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from './errors.js';

const RETRY_DELAY_MS = 200;

/**
 * Retries `operation` for as long as it throws an `UnavailableError`. Other errors are rethrown.
 *
 * @param shouldStop Checked before each attempt, including the first.
 * @returns The result of `operation`, or `undefined` if `shouldStop` returned true first.
 */
export async function retryWhileUnavailable<T>(
  operation: () => Promise<T>,
  shouldStop: () => boolean,
): Promise<T | undefined> {
  while (!shouldStop()) {
    try {
      return await operation();
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      await sleep(RETRY_DELAY_MS);
    }
  }
  return undefined;
}
