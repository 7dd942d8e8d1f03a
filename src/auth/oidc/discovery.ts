import * as oidc from 'openid-client';
import { z } from 'zod';
import { validateInput } from '../../common/validation.js';

/** `openid-client` requires a client id, although the discovery request does not send it. */
const PLACEHOLDER_CLIENT_ID = 'baton';

const providerMetadataSchema = z.object({
  issuer: z.string(),
  jwks_uri: z.url(),
  token_endpoint: z.url().optional(),
  authorization_endpoint: z.url().optional(),
});

export type ProviderMetadata = z.infer<typeof providerMetadataSchema>;

interface DiscoveryOptions {
  timeoutMs: number;
  clientId?: string;
  clientAuth?: oidc.ClientAuth;
  fetch?: oidc.CustomFetch;
}

export function getDiscoveryUrl(issuer: string): string {
  return `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
}

/**
 * Runs OpenID Connect discovery.
 *
 * @param url An issuer, which `openid-client` compares with the one in the metadata, or the URL of
 *   the discovery document, for which it makes no comparison.
 */
export function discoverConfiguration(
  url: URL,
  { timeoutMs, clientId = PLACEHOLDER_CLIENT_ID, clientAuth, fetch }: DiscoveryOptions,
): Promise<oidc.Configuration> {
  return oidc.discovery(url, clientId, undefined, clientAuth, {
    // The validation of BATON_OIDC_ISSUER allows http only on loopback.
    execute: url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [],
    timeout: timeoutMs / 1000,
    [oidc.customFetch]: fetch,
  });
}

/** @throws Error if the metadata's issuer differs from `issuer` by more than a trailing slash. */
export async function fetchProviderMetadata(
  issuer: string,
  timeoutMs: number,
): Promise<ProviderMetadata> {
  const url = getDiscoveryUrl(issuer);
  const configuration = await discoverConfiguration(new URL(url), {
    timeoutMs,
    fetch: fetchDocument,
  });
  const metadata = validateInput(providerMetadataSchema, configuration.serverMetadata());
  if (getDiscoveryUrl(metadata.issuer) !== url) {
    throw new Error(
      `The provider's issuer ${metadata.issuer} does not match BATON_OIDC_ISSUER (${issuer})`,
    );
  }
  return metadata;
}

/** Unlike the default of `openid-client`, follows redirects and names the status in its error. */
const fetchDocument: oidc.CustomFetch = async (url, { headers, signal }) => {
  const response = await fetch(url, { headers, signal });
  if (!response.ok) throw new Error(`${url} returned HTTP ${response.status}`);
  return response;
};
