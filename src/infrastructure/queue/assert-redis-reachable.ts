import { Redis } from 'ioredis';
import { getErrorMessage } from '../../common/error-utils.js';
import { StartupError } from '../../common/errors.js';

/**
 * Checks `url` at startup, because BullMQ would retry a wrong address indefinitely and silently.
 *
 * @throws StartupError if Redis does not respond to a ping.
 */
export async function assertRedisReachable(url: string): Promise<void> {
  let redis: Redis | undefined;
  let firstError: unknown;
  try {
    redis = new Redis(url, { lazyConnect: true, retryStrategy: () => null, connectTimeout: 5000 });
    redis.on('error', (error) => {
      firstError ??= error;
    });
    await redis.connect();
    await redis.ping();
  } catch (error) {
    throw new StartupError(`Cannot connect to REDIS_URL: ${getErrorMessage(firstError ?? error)}`);
  } finally {
    redis?.disconnect();
  }
}
