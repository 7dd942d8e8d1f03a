import { z } from 'zod';
import { validateInput } from '../../common/validation.js';
import {
  type ApiKeyLocation,
  findSecretValues,
  type OutboundCredentials,
  redactSecrets,
  selectLongSecrets,
} from './credentials.js';
import type { OutboundHttpService } from './outbound-http.service.js';
import { readText, type RequestAuth, sendRequest } from './request.js';

const TOKEN_TIMEOUT_MS = 10_000;
const MAX_TOKEN_RESPONSE_BYTES = 64 * 1024;
/** An access token is renewed after this fraction of its lifetime. */
const TOKEN_RENEWAL_FRACTION = 0.8;

/**
 * More lenient than openid-client, which rejects a response that lacks `token_type`, has an unknown
 * one, or has a `scope` that is not a string.
 */
const tokenResponseSchema = z.object({
  access_token: z.string(),
  expires_in: z.coerce.number().default(300),
});

type OAuthCredentials = Extract<OutboundCredentials, { type: 'oauth2' }>;

/** The token endpoint returned 400 or 401, so a retry with the same credentials would fail too. */
export class TokenRejectedError extends Error {}

/** Converts stored credentials to the headers and query parameters of a request. */
export class OutboundAuthProvider {
  /** Concurrent requests share one token request. */
  private tokenPromise?: Promise<string>;
  /** Kept after the token is invalidated, so that it is still redacted. */
  private lastAccessToken = '';
  private renewAtMs = Infinity;

  /** @param defaultKeyLocation Applies to an API key that has no `name` or no `location`. */
  constructor(
    private readonly outboundHttp: OutboundHttpService,
    readonly credentials: OutboundCredentials | undefined,
    private readonly defaultKeyLocation?: ApiKeyLocation,
  ) {}

  /**
   * @returns `undefined` if there are no credentials.
   * @throws TokenRejectedError if the token endpoint rejects the request. Any other error may be
   *   transient.
   */
  async getRequestAuth(): Promise<RequestAuth | undefined> {
    const { credentials, defaultKeyLocation } = this;
    switch (credentials?.type) {
      case undefined:
        return undefined;
      case 'headers':
        return { headers: credentials.headers };
      case 'bearer':
        return { headers: { authorization: `Bearer ${credentials.token}` } };
      case 'oauth2':
        if (Date.now() > this.renewAtMs) this.invalidateToken();
        this.tokenPromise ??= this.fetchToken(credentials);
        return { headers: { authorization: `Bearer ${await this.tokenPromise}` } };
      case 'apiKey': {
        const { key } = credentials;
        const name = credentials.name ?? defaultKeyLocation?.name ?? 'X-API-Key';
        const location = credentials.location ?? defaultKeyLocation?.location;
        if (location === 'query') return { headers: {}, query: { [name]: key } };
        return { headers: location === 'cookie' ? { cookie: `${name}=${key}` } : { [name]: key } };
      }
    }
  }

  /**
   * Discards the cached access token.
   *
   * @returns true if the next request gets a new token, so that a retry after a 401 may succeed.
   */
  invalidateToken(): boolean {
    this.tokenPromise = undefined;
    this.renewAtMs = Infinity;
    return this.credentials?.type === 'oauth2';
  }

  redact(text: string): string {
    return redactSecrets(text, this.secrets);
  }

  /** The values to redact: the secret fields of any type of credentials, and the access token. */
  get secrets(): (string | undefined)[] {
    const fields = (this.credentials ?? {}) as Record<string, string>;
    const { key, token, clientSecret, headers = {} } = fields;
    return [key, token, clientSecret, this.lastAccessToken, ...Object.values<string>(headers)];
  }

  /** The values to redact from a result, which may well contain a header such as a tenant's name. */
  get resultSecrets(): (string | undefined)[] {
    const { credentials } = this;
    return selectLongSecrets(
      credentials?.type === 'headers' ? findSecretValues(credentials.headers) : this.secrets,
    );
  }

  /** Performs the client credentials grant (RFC 6749 §4.4). */
  private async fetchToken(credentials: OAuthCredentials): Promise<string> {
    const { tokenUrl, clientId, clientSecret, scope, audience, resource } = credentials;
    const basicCredentials = btoa([clientId, clientSecret].map(encodeURIComponent).join(':'));
    const form = {
      grant_type: 'client_credentials',
      ...(scope && { scope }),
      ...(audience && { audience }),
      ...(resource && { resource }),
    };
    try {
      const { statusCode, body } = await sendRequest(this.outboundHttp, new URL(tokenUrl), {
        method: 'POST',
        headers: {
          authorization: `Basic ${basicCredentials}`,
          'content-type': 'application/x-www-form-urlencoded',
        },
        body: new URLSearchParams(form).toString(),
        signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS),
        trusted: true,
      });
      const text = await readText(body, MAX_TOKEN_RESPONSE_BYTES);
      if (statusCode !== 200) {
        const detail = this.redact(text).slice(0, 200);
        const message = `the token endpoint returned HTTP ${statusCode}: ${detail}`;
        const isRejected = statusCode === 400 || statusCode === 401;
        throw isRejected ? new TokenRejectedError(message) : new Error(message);
      }
      const token = validateInput(tokenResponseSchema, JSON.parse(text));
      this.renewAtMs = Date.now() + token.expires_in * 1000 * TOKEN_RENEWAL_FRACTION;
      this.lastAccessToken = token.access_token;
      return token.access_token;
    } catch (error) {
      this.invalidateToken();
      throw error;
    }
  }
}
