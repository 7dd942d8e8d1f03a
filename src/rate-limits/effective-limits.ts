import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { RateLimitError } from '../common/errors.js';
import type { Environment } from '../infrastructure/config/environment.js';

const limitSchema = z.int32().min(0);

export const limitsSchema = z
  .strictObject({
    requestsPerMinute: limitSchema,
    openStreams: limitSchema,
    unfinishedTasks: limitSchema,
  })
  .partial()
  .describe("Each limit overrides the installation's default");

export type Limits = z.infer<typeof limitsSchema>;

/** The limits that apply to a caller, with defaults filled in. */
export interface EffectiveLimits extends Required<Limits> {
  /** The key that usage is counted under: a principal id, or an anonymous network. */
  subject: string;
}

export function getClientLimits(
  id: string,
  overrides: Limits | undefined,
  env: Environment,
): EffectiveLimits {
  return {
    subject: id,
    requestsPerMinute: overrides?.requestsPerMinute ?? env.BATON_CLIENT_REQUESTS_PER_MINUTE,
    openStreams: overrides?.openStreams ?? env.BATON_CLIENT_OPEN_STREAMS,
    unfinishedTasks: overrides?.unfinishedTasks ?? env.BATON_CLIENT_UNFINISHED_TASKS,
  };
}

export function getAnonymousLimits(address: string, env: Environment): EffectiveLimits {
  return {
    subject: `anonymous ${getNetworkKey(address)}`,
    requestsPerMinute: env.BATON_ANONYMOUS_REQUESTS_PER_MINUTE,
    openStreams: env.BATON_ANONYMOUS_OPEN_STREAMS,
    unfinishedTasks: env.BATON_ANONYMOUS_UNFINISHED_TASKS,
  };
}

/** IPv6 addresses are grouped by their /64 prefix, because one user can use any address in it. */
function getNetworkKey(address: string): string {
  if (!ipaddr.isValid(address)) return 'unknown';
  const ip = ipaddr.process(address);
  return ip instanceof ipaddr.IPv6 ? ip.parts.slice(0, 4).join(':') : ip.toString();
}

const LIMIT_ERROR_CODES = {
  requestsPerMinute: 'request-limit-exceeded',
  openStreams: 'stream-limit-exceeded',
  unfinishedTasks: 'task-limit-exceeded',
} as const;

export function createRateLimitError(
  limits: EffectiveLimits,
  name: keyof Limits,
  retryAfterSeconds: number,
): RateLimitError {
  const message = `This caller is at its limit of ${limits[name]} ${name}.`;
  return new RateLimitError(LIMIT_ERROR_CODES[name], message, retryAfterSeconds);
}
