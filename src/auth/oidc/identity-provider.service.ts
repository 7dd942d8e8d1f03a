import { Injectable } from '@nestjs/common';
import { createRemoteJWKSet, type JWTPayload, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { getErrorCode, getErrorMessage } from '../../common/error-utils.js';
import { UnavailableError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';
import { Settings } from '../../infrastructure/config/settings.js';
import { createInvalidCredentialError } from '../credentials.js';
import { fetchProviderMetadata, type ProviderMetadata } from './discovery.js';

const REQUEST_TIMEOUT_MS = 2000;
/** The minimum interval between two requests for the provider's metadata, or for its keys. */
const COOLDOWN_MS = 1000;
/** How long verified tokens and the provider's keys are cached. */
const CACHE_TTL_MS = 300_000;
const CLOCK_TOLERANCE_SECONDS = 5;
/** Only asymmetric algorithms, so that no one but the provider can sign a token. */
const ALGORITHMS = ['RS', 'PS', 'ES']
  .flatMap((family) => [256, 384, 512].map((bits) => family + bits))
  .concat('EdDSA', 'Ed25519');

interface DiscoveredProvider {
  metadata: ProviderMetadata;
  getKey: JWTVerifyGetKey;
}

/** Verifies tokens of the OpenID Connect provider. API keys work while it is unavailable. */
@Injectable()
export class IdentityProviderService {
  /** `undefined` until discovery has succeeded. */
  metadata?: ProviderMetadata;
  private discovery?: Promise<DiscoveredProvider>;
  private readonly verifiedTokens = new LRUCache<string, JWTPayload>({
    max: 20_000,
    ttl: CACHE_TTL_MS,
    ttlResolution: 1000,
  });

  constructor(private readonly settings: Settings) {}

  /** Runs discovery at start-up, so that the first card lists the provider. A failure is ignored. */
  async preloadMetadata(): Promise<void> {
    if (this.settings.env.BATON_OIDC_ISSUER) await this.discoverProvider().catch(() => {});
  }

  /**
   * @returns The claims of a token that the provider signed for `BATON_OIDC_AUDIENCE`.
   * @throws AuthenticationError if the token is not valid.
   * @throws UnavailableError if the provider's metadata or keys cannot be fetched.
   */
  async verifyToken(token: string): Promise<JWTPayload> {
    const { BATON_OIDC_ISSUER, BATON_OIDC_AUDIENCE: audience } = this.settings.env;
    if (!BATON_OIDC_ISSUER) {
      throw createInvalidCredentialError(
        'This installation does not accept OAuth tokens (BATON_OIDC_ISSUER is not set).',
      );
    }
    const cachedClaims = this.verifiedTokens.get(token);
    if (cachedClaims) return cachedClaims;

    const { metadata, getKey } = await this.discoverProvider();
    const options = {
      issuer: metadata.issuer,
      audience,
      algorithms: ALGORITHMS,
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    };
    const { payload } = await jwtVerify(token, getKey, options).catch((error: unknown) => {
      if (error instanceof UnavailableError) throw error;
      throw createInvalidCredentialError(
        `The access token is not valid: ${getErrorMessage(error)}.`,
      );
    });
    this.verifiedTokens.set(token, payload);
    return payload;
  }

  /** A success is cached for the life of the process, and a failure for `COOLDOWN_MS`. */
  discoverProvider(): Promise<DiscoveredProvider> {
    this.discovery ??= this.loadProvider().catch((error: unknown) => {
      setTimeout(() => {
        this.discovery = undefined;
      }, COOLDOWN_MS).unref();
      throw reportUnavailable(error);
    });
    return this.discovery;
  }

  private async loadProvider(): Promise<DiscoveredProvider> {
    const issuer = this.settings.env.BATON_OIDC_ISSUER ?? '';
    const metadata = await fetchProviderMetadata(issuer, REQUEST_TIMEOUT_MS);
    const keySet = createRemoteJWKSet(new URL(metadata.jwks_uri), {
      timeoutDuration: REQUEST_TIMEOUT_MS,
      cooldownDuration: COOLDOWN_MS,
      cacheMaxAge: CACHE_TTL_MS,
    });
    const getKey: JWTVerifyGetKey = (header, token) =>
      keySet(header, token).catch((error: unknown) => {
        // If no single key matches, the token is invalid. Any other error is the provider's.
        throw getErrorCode(error)?.includes('MATCHING_KEY') ? error : reportUnavailable(error);
      });
    this.metadata = metadata;
    return { metadata, getKey };
  }
}

/** Logs the cause of a failed request to the provider, and returns the error for the caller. */
function reportUnavailable(error: unknown): UnavailableError {
  const { cause } = error as Error;
  const reason = getErrorMessage(cause instanceof Error ? cause : error);
  logger.warn({ reason }, 'The identity provider is unavailable');
  return new UnavailableError(
    'identity-provider-unavailable',
    'The identity provider is unavailable.',
    error,
  );
}
