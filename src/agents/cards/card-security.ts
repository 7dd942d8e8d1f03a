import { getDiscoveryUrl, type ProviderMetadata } from '../../auth/oidc/discovery.js';
import { getAgentScope } from '../../auth/principal.js';
import type { SecurityScheme } from '../../auth/security-schemes.js';
import type { Environment } from '../../infrastructure/config/environment.js';

export interface CardSecurity {
  securitySchemes: Record<string, object>;
  /** A caller must satisfy one of the requirements. */
  securityRequirements?: { schemes: Record<string, { list: string[] }> }[];
}

/**
 * Declares the security schemes that an agent accepts. A scheme holds only one OAuth flow, so each
 * flow is a separate scheme.
 *
 * @param providerMetadata `undefined` until discovery succeeds. The flows are omitted without it.
 */
export function buildCardSecurity(
  slug: string,
  acceptedSchemes: readonly SecurityScheme[],
  providerMetadata: ProviderMetadata | undefined,
  { BATON_OIDC_ISSUER: issuer = '', BATON_OIDC_AUDIENCE: audience }: Environment,
): Required<CardSecurity> {
  const security: Required<CardSecurity> = { securitySchemes: {}, securityRequirements: [] };
  const addScheme = (id: string, scheme: object, requiredScopes: string[] = []) => {
    security.securitySchemes[id] = scheme;
    security.securityRequirements.push({ schemes: { [id]: { list: requiredScopes } } });
  };
  const scope = getAgentScope(slug);
  const scopes = { [scope]: 'Call this agent' };
  const description = `A JWT access token for the audience ${audience}`;
  const addOAuthFlow = (id: string, flows: object) =>
    addScheme(id, { oauth2SecurityScheme: { description, flows } }, [scope]);
  const { token_endpoint: tokenUrl, authorization_endpoint: authorizationUrl } =
    providerMetadata ?? {};

  if (acceptedSchemes.includes('apiKey')) {
    addScheme('apiKey', { apiKeySecurityScheme: { location: 'header', name: 'X-API-Key' } });
  }
  if (acceptedSchemes.includes('bearer')) {
    addScheme('bearer', {
      httpAuthSecurityScheme: { scheme: 'Bearer', description: 'An API key' },
    });
  }
  if (acceptedSchemes.includes('oauth2') && tokenUrl) {
    addOAuthFlow('oauth2', { clientCredentials: { tokenUrl, scopes } });
    if (authorizationUrl) {
      addOAuthFlow('oauth2Code', {
        authorizationCode: { authorizationUrl, tokenUrl, scopes, pkceRequired: true },
      });
    }
  }
  if (acceptedSchemes.includes('openIdConnect')) {
    const openIdConnectUrl = getDiscoveryUrl(issuer);
    addScheme('openIdConnect', { openIdConnectSecurityScheme: { description, openIdConnectUrl } }, [
      scope,
    ]);
  }
  return security;
}
