import { isObject } from '../../../common/is-object.js';
import type { ApiKeyLocation } from '../../../infrastructure/outbound-http/credentials.js';
import { getField, normalizeKey, parseList, parseText, parseTextList } from './lenient-parsers.js';

export interface RemoteSecurity {
  /** The remote agent requires credentials. */
  required: boolean;
  /** Maps the name of requirement declared scheme to its type. */
  schemes: Record<string, string>;
  /** Alternatives, of which one must be met. Each maps scheme names to scopes. */
  requirements: Record<string, string[]>[];
  /** The name and location of the API key parameter. This field name is stored. */
  keyPlace?: ApiKeyLocation;
}

const ANONYMOUS_SCHEME = /^(public|none|anonymous)$/i;

/** Accepts the formats of A2A 1.0, of 0.3 and of the early drafts, in any combination. */
export function parseSecurity(card: unknown): RemoteSecurity {
  const declaredSchemes = getField(card, 'securitySchemes');
  const schemes = Object.entries(isObject(declaredSchemes) ? declaredSchemes : {}).map(
    ([id, value]) => ({
      id,
      ...parseScheme(value),
    }),
  );
  const draftAuthentication = getField(card, 'authentication');
  const draftSchemes = parseTextList(
    getField(draftAuthentication, 'schemes', 'type') ?? draftAuthentication,
  ).filter((name) => !ANONYMOUS_SCHEME.test(name));
  const requirements = [
    getField(card, 'securityRequirements'),
    getField(card, 'security'),
    draftSchemes,
  ]
    .flatMap(parseList)
    .map(parseRequirement);

  const apiKeyScheme = schemes.find(({ type }) => type === 'apikey')?.details;
  const name = parseText(getField(apiKeyScheme, 'name'));
  return {
    // Cards often declare a scheme without a requirement for it.
    required:
      requirements.length > 0
        ? requirements.every((requirement) => Object.keys(requirement).length > 0)
        : schemes.length > 0,
    schemes: Object.fromEntries(
      schemes.map(({ id, type, details }) => [
        id,
        parseText(getField(details, 'scheme'))?.toLowerCase() ?? type,
      ]),
    ),
    requirements,
    keyPlace: name
      ? {
          name,
          location: parseText(getField(apiKeyScheme, 'location', 'in'))?.toLowerCase() ?? 'header',
        }
      : undefined,
  };
}

function parseScheme(scheme: unknown): { type: string; details: unknown } {
  const wrapper = Object.entries(isObject(scheme) ? scheme : {}).find(
    ([key, value]) => value && normalizeKey(key).endsWith('securityscheme'),
  );
  if (wrapper)
    return { type: normalizeKey(wrapper[0]).replace('securityscheme', ''), details: wrapper[1] };
  return { type: normalizeKey(parseText(getField(scheme, 'type')) ?? 'unknown'), details: scheme };
}

function parseRequirement(requirement: unknown): Record<string, string[]> {
  if (!isObject(requirement)) return { [parseText(requirement) ?? 'unknown']: [] };
  const nested = getField(requirement, 'schemes');
  const schemes = Object.entries(isObject(nested) ? nested : requirement);
  return Object.fromEntries(
    schemes.map(([id, scopes]) => [id, parseTextList(getField(scopes, 'list') ?? scopes)]),
  );
}
