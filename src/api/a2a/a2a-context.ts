import { VersionNotSupportedError } from '@a2a-js/sdk/errors';
import type { IncomingHttpHeaders } from 'node:http';
import type { AgentRequestContext } from '../../agents/agent-request-context.js';
import { selectDeclaredExtensions } from '../../messaging/message-support.js';
import type { ProtocolVersion } from '../../protocol/versions.js';
import { parseExtensionsHeader } from '../extensions-header.js';

/** An A2A request, whichever binding it came through. */
export interface A2aRequestContext extends AgentRequestContext {
  version: ProtocolVersion;
  /** The URIs of the agent's extensions that the caller activated. */
  extensions: string[];
  /** The sequence number of the last event that a reconnecting subscriber has received. */
  lastEventId: string | undefined;
}

/**
 * Adds the A2A fields to `context` by mutation, and returns the same object.
 *
 * @throws VersionNotSupportedError if the agent does not support `version`.
 */
export function createA2aContext(
  context: AgentRequestContext,
  version: ProtocolVersion,
  headers: IncomingHttpHeaders,
): A2aRequestContext {
  const { revision } = context.agent;
  const { protocolVersions } = revision.definition;
  if (!protocolVersions.includes(version)) {
    throw new VersionNotSupportedError(
      `This agent does not support A2A ${version}. Send the header A2A-Version: ${protocolVersions.join()}`,
    );
  }
  return Object.assign(context, {
    version,
    extensions: selectDeclaredExtensions(revision, parseExtensionsHeader(headers)),
    lastEventId: headers['last-event-id']?.toString(),
  });
}
