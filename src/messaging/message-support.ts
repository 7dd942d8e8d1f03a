import type { AgentDefinition } from '../agents/agent-definition.js';
import { getEffectiveDefinition } from '../agents/effective-definition.js';
import type { Revision } from '../agents/revision.js';
import { NotSupportedError } from '../common/errors.js';
import { getMediaType, matchesMediaType } from '../protocol/media-types.js';
import type { Message } from '../protocol/types.js';
import { EXTENSIONS_HEADER, type ProtocolVersion } from '../protocol/versions.js';
import type { RequestInfo } from '../tasks/task-event.js';

/** Returns those of `requestedUris` that the agent declares. The protocol ignores the others. */
export function selectDeclaredExtensions(revision: Revision, requestedUris: string[]): string[] {
  const { extensions = [] } = getEffectiveDefinition(revision).capabilities;
  return requestedUris.filter((uri) => extensions.some((extension) => extension.uri === uri));
}

/** @throws NotSupportedError if the agent's card rules the message out. */
export function assertMessageSupported(
  revision: Revision,
  message: Message,
  { extensions, version }: Pick<RequestInfo, 'extensions' | 'version'>,
): void {
  const definition = getEffectiveDefinition(revision);
  for (const { uri, required } of definition.capabilities.extensions ?? []) {
    if (!required || extensions?.includes(uri)) continue;
    throw new NotSupportedError(
      'extension-required',
      `This agent requires the extension ${uri}. Name it in the header ${EXTENSIONS_HEADER[version as ProtocolVersion]}.`,
    );
  }
  assertInputModesSupported(definition, message);
}

/** A message does not name its skill, so the input modes of every skill are accepted. */
function assertInputModesSupported(
  { defaultInputModes, skills }: AgentDefinition,
  { parts }: Message,
): void {
  if (defaultInputModes.includes('*/*')) return;
  const skillModes = skills.flatMap((skill) => skill.inputModes ?? []);
  const modes = [...new Set([...defaultInputModes, ...skillModes])];
  parts.forEach((part, index) => {
    const mediaType = getMediaType(part);
    if (modes.some((mode) => matchesMediaType(mode, mediaType))) return;
    throw new NotSupportedError(
      'media-type-not-supported',
      `message.parts[${index}] is ${mediaType}, but this agent accepts only ${modes.join(', ')}.`,
    );
  });
}
