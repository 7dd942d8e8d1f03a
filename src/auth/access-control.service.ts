import { Injectable } from '@nestjs/common';
import { ForbiddenError } from '../common/errors.js';
import { isUuid } from '../common/validation.js';
import { Settings } from '../infrastructure/config/settings.js';
import { ConfigCacheService } from '../infrastructure/database/config-cache.service.js';
import { getClientAddress, type IncomingRequest } from '../infrastructure/http/incoming-request.js';
import { onResponseClose } from '../infrastructure/http/responses.js';
import { ensureRequestId } from '../infrastructure/telemetry/request-telemetry.js';
import { parseTraceparent } from '../infrastructure/telemetry/tracing.js';
import {
  type EffectiveLimits,
  getAnonymousLimits,
  getClientLimits,
} from '../rate-limits/effective-limits.js';
import { RateLimitService } from '../rate-limits/rate-limit.service.js';
import { ANONYMOUS_OWNER } from '../tasks/stored-task.js';
import { ClientRepository } from './clients/client.repository.js';
import {
  authenticate,
  createCredentialsRequiredError,
  type Credential,
  extractCredential,
  getAcceptedSchemes,
} from './credentials.js';
import { hasRole, type Principal, type Role } from './principal.js';
import type { RequestContext } from './request-context.js';

/** Authenticates the requests of every interface, and counts them against their rate limits. */
@Injectable()
export class AccessControlService {
  constructor(
    private readonly clients: ClientRepository,
    private readonly rateLimits: RateLimitService,
    private readonly configCache: ConfigCacheService,
    private readonly settings: Settings,
  ) {}

  /**
   * Identifies the caller, who may be anonymous, and counts the request once.
   *
   * @param schemes Decides between a key and a token if the request has both.
   * @throws AuthenticationError if the request has a credential that is not valid.
   * @throws RateLimitError if the caller is at its `requestsPerMinute`.
   */
  async authenticateRequest(
    request: IncomingRequest,
    schemes = getAcceptedSchemes(this.settings.env),
  ): Promise<RequestContext> {
    const { headers, res: response } = request;
    const configGeneration = this.configCache.generation;
    const credential = extractCredential(headers, schemes);
    const principal = credential && (await this.verifyCredential(credential, request));
    const limits = principal
      ? getClientLimits(principal.id, principal.limits, this.settings.env)
      : this.getAddressLimits(request);
    this.rateLimits.countRequest(limits);
    return {
      principal,
      credential,
      limits,
      configGeneration,
      requestId: ensureRequestId(headers),
      traceparent: parseTraceparent(headers.traceparent),
      onClose: (listener) => response && onResponseClose(response, listener),
    };
  }

  /**
   * Authenticates a request to the admin API. It does not count against the client's limits, so
   * that they cannot lock an admin out.
   *
   * @throws ForbiddenError if the caller's role is lower than `role`.
   */
  async requireRole(role: Role, request: IncomingRequest): Promise<Principal> {
    const schemes = getAcceptedSchemes(this.settings.env);
    const credential = extractCredential(request.headers, schemes);
    if (!credential) throw createCredentialsRequiredError(schemes);
    const principal = await this.verifyCredential(credential, request);
    if (hasRole(principal, role)) return principal;
    throw new ForbiddenError('role-required', `This operation requires the role ${role}.`);
  }

  /** Returns the limits of a task's owner, for work that someone else starts in its name. */
  async getOwnerLimits(owner: string): Promise<EffectiveLimits> {
    const { env } = this.settings;
    if (owner === ANONYMOUS_OWNER) return getAnonymousLimits('', env);
    const client = isUuid(owner) ? await this.clients.find(owner) : undefined;
    return getClientLimits(owner, client?.limits, env);
  }

  /** A request with an invalid credential counts as an anonymous one from its address. */
  private async verifyCredential(
    credential: Credential,
    request: IncomingRequest,
  ): Promise<Principal> {
    try {
      return await authenticate(credential);
    } catch (error) {
      this.rateLimits.countRequest(this.getAddressLimits(request));
      throw error;
    }
  }

  private getAddressLimits(request: IncomingRequest): EffectiveLimits {
    return getAnonymousLimits(getClientAddress(request, this.settings.env), this.settings.env);
  }
}
