import { hash } from 'node:crypto';

export const TOOL_NAME_SEPARATOR = '__';
/** A tool name begins with at most this many characters of its owner's slug. */
export const TOOL_OWNER_LENGTH = 40;
const MAX_NAME_LENGTH = 64;

/**
 * Builds a name for an agent's skill or a server's tool that every model provider and MCP client
 * accepts. If `owner__id` would be invalid or ambiguous, the name ends in a digest, which keeps it
 * unique. It does not depend on other tools' names, so it is stable.
 *
 * @param salt Forces the digest, and is part of its input.
 */
export function buildToolName(owner: string, id?: string, salt?: string): string {
  const joinedName = id === undefined ? owner : owner + TOOL_NAME_SEPARATOR + id;
  const isUnambiguous = owner.length <= TOOL_OWNER_LENGTH && !/__|_$/.test(owner);
  const isValid = joinedName.length <= MAX_NAME_LENGTH && /^[\w-]+$/.test(joinedName);
  if (!salt && isUnambiguous && isValid) return joinedName;
  const sanitizedId = (id ?? '')
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w-]+/g, '_');
  const digest = hash('sha256', JSON.stringify([owner, id, salt])).slice(0, 10);
  const prefix = owner.slice(0, TOOL_OWNER_LENGTH) + TOOL_NAME_SEPARATOR + sanitizedId;
  return `${prefix.slice(0, MAX_NAME_LENGTH - digest.length - 1)}_${digest}`;
}
