import type { JWTPayload } from 'jose';
import { isObject } from '../../common/is-object.js';
import { storableTextSchema } from '../../common/validation.js';
import { createInvalidCredentialError } from '../credentials.js';
import { getAgentScope } from '../principal.js';

const identifierSchema = storableTextSchema.min(1).max(255);

/** The identity in a verified token. Sessions store it as JSON, so its fields are fixed. */
export interface TokenIdentity {
  id: string;
  name: string;
  /** The agent grants in the token's scopes. */
  agents: string[];
  groups: string[];
  /** In milliseconds since the epoch. */
  expiresAt: number;
}

/** @throws AuthenticationError if the `sub` claim is missing or cannot be stored. */
export function parseClaims(claims: JWTPayload, groupsClaim: string): TokenIdentity {
  const subject = identifierSchema.safeParse(claims.sub).data;
  if (!subject) throw createInvalidCredentialError('The access token has no usable "sub" claim.');
  const scopes = [claims.scope, claims.scp]
    .flatMap(toStringArray)
    .flatMap((text) => text.split(' '));
  const displayName = claims.preferred_username ?? claims.name ?? claims.client_id;
  const scopePrefix = getAgentScope('');
  return {
    id: `${claims.iss}#${subject}`,
    name: identifierSchema.safeParse(displayName).data ?? subject,
    agents: scopes
      .filter((scope) => scope.startsWith(scopePrefix))
      .map((scope) => scope.slice(scopePrefix.length)),
    // A claim's name may be a URL that contains dots, so the literal name is tried first.
    groups: toStringArray(claims[groupsClaim] ?? getNestedClaim(claims, groupsClaim)),
    expiresAt: (claims.exp ?? 0) * 1000,
  };
}

/** Some providers nest a claim, as in `realm_access.roles`. Reads it by its dotted path. */
function getNestedClaim(claims: object, path: string): unknown {
  return path
    .split('.')
    .reduce<unknown>((value, key) => (isObject(value) ? value[key] : undefined), claims);
}

function toStringArray(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === 'string');
}
