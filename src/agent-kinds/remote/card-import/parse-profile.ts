import { isObject } from '../../../common/is-object.js';
import { MEDIA_TYPE_PATTERN, normalizeMode } from '../../../protocol/media-types.js';
import {
  getField,
  parseFlag,
  parseList,
  parseText,
  parseTextList,
  parseWebUrl,
} from './lenient-parsers.js';

export type CardProfile = ReturnType<typeof parseProfile>;

/**
 * Parses the descriptive fields of a card: everything except its interfaces and security.
 *
 * @param assumed Receives a sentence for each assumption. See `ParsedAgentCard.assumed`.
 */
export function parseProfile(card: unknown, assumed: string[]) {
  const provider = getField(card, 'provider');
  const capabilities = getField(card, 'capabilities');
  const organization = parseText(getField(provider, 'organization', 'name'));
  const url = parseWebUrl(getField(provider, 'url'));
  if (provider && !(organization && url))
    assumed.push('The provider lacks a name or a URL, so it is left out.');

  const parseDefaultModes = (name: string) => {
    const modes = parseModes(getField(card, name));
    if (!modes) assumed.push(`The card has no usable ${name}, so any media type is allowed.`);
    return modes;
  };
  return {
    name: parseText(getField(card, 'name')),
    description: parseText(getField(card, 'description')),
    version: parseText(getField(card, 'version')),
    provider: organization && url ? { organization, url } : undefined,
    documentationUrl: parseWebUrl(getField(card, 'documentationUrl', 'docUrl')),
    iconUrl: parseWebUrl(getField(card, 'iconUrl')),
    defaultInputModes: parseDefaultModes('defaultInputModes'),
    defaultOutputModes: parseDefaultModes('defaultOutputModes'),
    skills: parseSkills(parseList(getField(card, 'skills'))),
    extensions: parseList(getField(capabilities, 'extensions')).flatMap(parseExtension),
  };
}

/** Returns `undefined` if any mode is invalid: enforcing the others would reject valid input. */
function parseModes(value: unknown): string[] | undefined {
  const modes = [...new Set(parseTextList(value).map(normalizeMode))];
  return modes.length > 0 && modes.every((mode) => MEDIA_TYPE_PATTERN.test(mode))
    ? modes
    : undefined;
}

function parseSkills(skills: unknown[]) {
  const usedIds = new Set<string>();
  return skills.map((skill, index) => {
    const name = parseText(getField(skill, 'name') ?? skill);
    const declaredId = parseText(getField(skill, 'id')) ?? name ?? 'skill';
    const id = usedIds.has(declaredId) ? `${declaredId}-${index + 1}` : declaredId;
    usedIds.add(id);
    return {
      id,
      name,
      description: parseText(getField(skill, 'description')),
      tags: parseTextList(getField(skill, 'tags')),
      examples: parseTextList(getField(skill, 'examples')),
      inputModes: parseModes(getField(skill, 'inputModes')),
      outputModes: parseModes(getField(skill, 'outputModes')),
    };
  });
}

function parseExtension(extension: unknown) {
  const uri = parseText(getField(extension, 'uri') ?? extension);
  const params = getField(extension, 'params');
  const description = parseText(getField(extension, 'description'));
  const required = parseFlag(getField(extension, 'required'));
  return uri ? [{ uri, description, required, params: isObject(params) ? params : undefined }] : [];
}
