import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { Agent, type Dispatcher } from 'undici';
import { stripIpv6Brackets } from '../../common/hosts.js';
import { withTimeout } from '../../common/timeout.js';
import { Settings } from '../config/settings.js';
import { type AllowList, isAddressAllowed } from './address-rules.js';

const DESTINATION_CHECK_TIMEOUT_MS = 2000;
/** Whether a failed request was sent is decided from the error codes of HTTP/1.1. */
const allowH2 = false;

class ForbiddenAddressError extends Error {
  constructor(host: string) {
    super(
      `${host} is a private, loopback or link-local destination, and is not in BATON_WEBHOOK_ALLOW`,
    );
  }
}

/**
 * The pooled client for outbound HTTP. To prevent server-side request forgery, a URL that an admin
 * did not configure must resolve to a public address or be in `BATON_WEBHOOK_ALLOW`.
 */
@Injectable()
export class OutboundHttpService implements OnApplicationShutdown {
  private readonly allowList: AllowList;
  private readonly restrictedAgent: Agent;
  /** It has no header or body timeout, because its callers set their own. */
  private readonly trustedAgent = new Agent({ allowH2, headersTimeout: 0, bodyTimeout: 0 });

  constructor({ env }: Settings) {
    this.allowList = env.BATON_WEBHOOK_ALLOW;
    // The socket connects to the addresses that were checked, which prevents DNS rebinding.
    const lookUpAllowedAddresses: LookupFunction = (host, _options, callback) => {
      this.resolveAllowedAddresses(host).then(
        (addresses) => callback(null, addresses),
        (error: Error) => callback(error, []),
      );
    };
    this.restrictedAgent = new Agent({
      allowH2,
      autoSelectFamily: true,
      connect: { lookup: lookUpAllowedAddresses },
    });
  }

  /**
   * Checks the address of `url` without sending a request.
   *
   * @returns The reason why it is forbidden. `undefined` if it is allowed, or if the DNS lookup
   *   fails or times out, because the name may resolve later.
   */
  async checkDestination(url: URL): Promise<string | undefined> {
    const rejectionReason = this.resolveAllowedAddresses(stripIpv6Brackets(url.hostname)).then(
      () => undefined,
      (error: unknown) => (error instanceof ForbiddenAddressError ? error.message : undefined),
    );
    return withTimeout(rejectionReason, DESTINATION_CHECK_TIMEOUT_MS, () => undefined);
  }

  /**
   * Sends one request, and follows no redirects.
   *
   * @param isTrusted Skips the address check, for a URL that an admin configured.
   */
  async request(
    url: URL,
    options: Omit<Dispatcher.RequestOptions, 'origin' | 'path'>,
    isTrusted = false,
  ): Promise<Dispatcher.ResponseData> {
    if (!isTrusted) {
      const host = stripIpv6Brackets(url.hostname);
      // A socket does not call `lookup` for an IP address, so the address is checked here.
      if (isIP(host)) await this.resolveAllowedAddresses(host);
    }
    const requestOptions = { origin: url.origin, path: url.pathname + url.search, ...options };
    return (isTrusted ? this.trustedAgent : this.restrictedAgent).request(requestOptions);
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.restrictedAgent.destroy(), this.trustedAgent.destroy()]);
  }

  /** @throws ForbiddenAddressError if none of the addresses of `host` is allowed. */
  private async resolveAllowedAddresses(host: string): Promise<LookupAddress[]> {
    const addresses = await lookup(host, { all: true });
    const allowedAddresses = addresses.filter(({ address }) =>
      isAddressAllowed(host, address, this.allowList),
    );
    if (allowedAddresses.length === 0) throw new ForbiddenAddressError(host);
    return allowedAddresses;
  }
}
