import { parseCookie } from 'cookie';
import type { IncomingHttpHeaders } from 'node:http';
import passport from 'passport';
import { AuthenticationError, ForbiddenError } from '../common/errors.js';
import type { Environment } from '../infrastructure/config/environment.js';
import type { Principal } from './principal.js';
import { SECURITY_SCHEMES, type SecurityScheme } from './security-schemes.js';

export const API_KEY_STRATEGY = 'api-key';
export const ACCESS_TOKEN_STRATEGY = 'access-token';
export const SESSION_STRATEGY = 'session';

export const SESSION_COOKIE = 'baton_session';
/** Prefixes the cookie of a session that was created by single sign-on, not with an API key. */
export const SSO_PREFIX = 'sso-';
/** The cookie is accepted only with this header, which a cross-origin page cannot send. */
export const CONSOLE_HEADER = 'x-baton-console';

const JWT_PATTERN = /^eyJ[\w-]*\.[\w-]+\.[\w-]*$/;

const CREDENTIAL_KINDS = {
  header: {
    strategy: API_KEY_STRATEGY,
    schemes: ['apiKey'],
    description: 'an API key as X-API-Key',
  },
  bearer: {
    strategy: API_KEY_STRATEGY,
    schemes: ['bearer'],
    description: 'an API key as a Bearer token',
  },
  token: {
    strategy: ACCESS_TOKEN_STRATEGY,
    schemes: ['oauth2', 'openIdConnect'],
    description: 'an OAuth access token',
  },
};

interface CredentialKind {
  strategy: string;
  schemes: string[];
}

export interface Credential {
  kind: CredentialKind;
  secret: string;
}

/** @param agentSchemes An agent's `securitySchemes`. By default, all that this installation supports. */
export function getAcceptedSchemes(
  env: Environment,
  agentSchemes: readonly SecurityScheme[] = SECURITY_SCHEMES,
): readonly SecurityScheme[] {
  return env.BATON_OIDC_ISSUER
    ? agentSchemes
    : agentSchemes.filter((scheme) => !CREDENTIAL_KINDS.token.schemes.includes(scheme));
}

export function matchesSchemes(
  { schemes }: CredentialKind,
  acceptedSchemes: readonly string[],
): boolean {
  return schemes.some((scheme) => acceptedSchemes.includes(scheme));
}

/** If both are present, `X-API-Key` takes precedence over a Bearer token when it is accepted. */
export function extractCredential(
  headers: IncomingHttpHeaders,
  acceptedSchemes: readonly SecurityScheme[],
): Credential | undefined {
  const apiKey = headers['x-api-key']?.toString();
  const bearer = /^bearer +(.+)/i.exec(headers.authorization ?? '')?.[1];
  if (apiKey && (!bearer || matchesSchemes(CREDENTIAL_KINDS.header, acceptedSchemes))) {
    return { kind: CREDENTIAL_KINDS.header, secret: apiKey };
  }
  if (!bearer) return extractSessionCredential(headers);
  const kind = JWT_PATTERN.test(bearer) ? CREDENTIAL_KINDS.token : CREDENTIAL_KINDS.bearer;
  return { kind, secret: bearer };
}

export function extractSessionCredential(headers: IncomingHttpHeaders): Credential | undefined {
  const secret = headers[CONSOLE_HEADER] && parseCookie(headers.cookie ?? '')[SESSION_COOKIE];
  if (!secret) return undefined;
  const schemes = secret.startsWith(SSO_PREFIX)
    ? CREDENTIAL_KINDS.token.schemes
    : ['apiKey', 'bearer'];
  return { kind: { strategy: SESSION_STRATEGY, schemes }, secret };
}

type Middleware = (request: object, response: object, next: (error: Error) => void) => void;

/**
 * Verifies a credential, for every binding and route. The Passport strategy receives the credential
 * as its request.
 *
 * @throws AuthenticationError if the credential is invalid or has expired.
 */
export function authenticate(credential: Credential): Promise<Principal> {
  return new Promise((resolve, reject) => {
    const done = (error: Error | null, principal?: Principal | false) => {
      if (!principal) {
        reject(error ?? createInvalidCredentialError('The API key is not valid.'));
      } else if (Date.now() >= (principal.expiresAt ?? Infinity)) {
        reject(createInvalidCredentialError('The credential has expired.'));
      } else {
        resolve(principal);
      }
    };
    const middleware = passport.authenticate(credential.kind.strategy, done) as Middleware;
    middleware(credential, {}, reject);
  });
}

export function createInvalidCredentialError(message: string): AuthenticationError {
  const headers = buildChallenge(', error="invalid_token"');
  return new AuthenticationError('credentials-invalid', message, { headers });
}

export function createCredentialsRequiredError(
  acceptedSchemes: readonly SecurityScheme[],
): AuthenticationError {
  const kinds = Object.values(CREDENTIAL_KINDS).filter((kind) =>
    matchesSchemes(kind, acceptedSchemes),
  );
  const message = `Send ${kinds.map((kind) => kind.description).join(', or ')}.`;
  return new AuthenticationError('credentials-required', message, { headers: buildChallenge() });
}

export function createInsufficientScopeError(scope: string, message: string): ForbiddenError {
  const headers = buildChallenge(`, error="insufficient_scope", scope="${scope}"`);
  return new ForbiddenError('grant-required', message, { headers });
}

function buildChallenge(parameters = ''): Record<string, string> {
  return { 'WWW-Authenticate': `Bearer realm="baton"${parameters}` };
}
