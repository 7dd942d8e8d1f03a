import { SECURITY_SCHEMES } from '../../auth/security-schemes.js';
import { getMimeEssence } from '../../protocol/media-types.js';
import { type AgentDefinition, getCapabilities } from '../agent-definition.js';

const MAX_FACET_VALUE_LENGTH = 200;

type FacetName = 'access' | 'scheme' | 'tag' | 'mode' | 'family' | 'capability';

/** Formats values as they are stored in `directory.facets`. */
export function toFacets(name: FacetName, values: readonly string[]): string[] {
  return values.map(
    (value) =>
      `${name}:${value.replaceAll('\0', '').toLowerCase().slice(0, MAX_FACET_VALUE_LENGTH)}`,
  );
}

export function listAgentFacets(definition: AgentDefinition): string[] {
  const { skills, access, securitySchemes = SECURITY_SCHEMES } = definition;
  const { extensions = [], ...flags } = getCapabilities(definition);
  const modes = [
    ...definition.defaultInputModes,
    ...skills.flatMap((skill) => skill.inputModes ?? []),
  ].map(getMimeEssence);
  const tags = skills.flatMap((skill) => skill.tags ?? []);
  const capabilities = Object.entries(flags).flatMap(([name, isEnabled]) =>
    isEnabled ? name : [],
  );
  return [
    ...toFacets('access', [access]),
    ...toFacets('scheme', securitySchemes),
    ...toFacets('tag', tags),
    ...toFacets('mode', modes),
    ...toFacets('family', modes.map(toMediaRange)),
    ...toFacets('capability', [...capabilities, ...extensions.map(({ uri }) => uri)]),
  ];
}

/** Lists the facets of which an agent that accepts `mode` has at least one. */
export function listModeFacets(mode: string): string[] {
  return [
    ...toFacets(mode.endsWith('/*') ? 'family' : 'mode', [mode]),
    ...toFacets('mode', [toMediaRange(mode), '*/*']),
  ];
}

/** Replaces the subtype of a media type with a wildcard. */
function toMediaRange(mode: string): string {
  return mode.replace(/\/.*/, '/*');
}
