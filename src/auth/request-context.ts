import type { EffectiveLimits } from '../rate-limits/effective-limits.js';
import type { Credential } from './credentials.js';
import type { Principal } from './principal.js';

/**
 * One request of one caller, whichever interface it came through. `AccessControlService` creates
 * it, and each adapter extends it with what is particular to its protocol.
 */
export interface RequestContext {
  /** `undefined` for an anonymous caller, as is `credential`. */
  principal: Principal | undefined;
  credential: Credential | undefined;
  limits: EffectiveLimits;
  /** The `ConfigCacheService.generation` under which the request was last authorized. */
  configGeneration: number;
  requestId: string;
  traceparent: string | undefined;
  /** Calls `listener` when the response has ended or the caller has disconnected. */
  onClose(listener: () => void): void;
}
