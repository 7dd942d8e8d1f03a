import { VersionNotSupportedError } from '@a2a-js/sdk/errors';
import { PROTOCOL_VERSIONS, type ProtocolVersion } from '../../protocol/versions.js';

/**
 * Parses an `A2A-Version` value. An absent one means 0.3, and a patch number is ignored (A2A §3.6).
 *
 * @returns `undefined` if the version is not supported.
 */
export function parseVersion(requestedVersion: string | undefined): ProtocolVersion | undefined {
  const majorMinor = /^(\d+\.\d+)(\.\d+)?$/.exec(requestedVersion?.trim() || '0.3')?.[1];
  return PROTOCOL_VERSIONS.find((version) => version === majorMinor);
}

/** @throws VersionNotSupportedError if Baton does not support `requestedVersion`. */
export function negotiateVersion(requestedVersion: string | undefined): ProtocolVersion {
  const version = parseVersion(requestedVersion);
  if (version) return version;
  throw new VersionNotSupportedError(
    `A2A-Version ${requestedVersion} is not supported. Send ${PROTOCOL_VERSIONS.join(' or ')}.`,
  );
}

/**
 * Guards a method, path or service that exists only in `version`.
 *
 * @param subject Names the method, path or service in the error message.
 * @throws VersionNotSupportedError if `requestedVersion` is another version.
 */
export function requireVersion(
  version: ProtocolVersion,
  requestedVersion: string | undefined,
  subject: string,
): ProtocolVersion {
  if (negotiateVersion(requestedVersion) === version) return version;
  throw new VersionNotSupportedError(
    `${subject} belongs to A2A ${version}. Send the header A2A-Version: ${version}`,
  );
}
