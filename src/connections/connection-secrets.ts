import {
  CONNECTION_KINDS,
  type ConnectionFields,
  type ConnectionKind,
} from './connection-kinds.js';

/** Returns the origin that a connection's secrets are sent to. */
export function getConnectionOrigin(kind: ConnectionKind, fields: object): string {
  return new URL((fields as ConnectionFields)[CONNECTION_KINDS[kind].urlField] as string).origin;
}

/** Separates the secret fields from the others. A secret that is null or empty is dropped. */
export function splitSecrets(
  kind: ConnectionKind,
  fields: ConnectionFields,
): { settings: ConnectionFields; secrets: ConnectionFields } {
  const isSecret = (name: string) => CONNECTION_KINDS[kind].secretFields.includes(name);
  const entries = Object.entries(fields);
  return {
    settings: Object.fromEntries(entries.filter(([name]) => !isSecret(name))),
    secrets: Object.fromEntries(entries.filter(([name, value]) => isSecret(name) && value)),
  };
}

/** Adds the stored secrets that `input` omits, unless it changes the origin that receives them. */
export function mergeStoredSecrets(
  kind: ConnectionKind,
  stored: ConnectionFields | undefined,
  input: ConnectionFields,
): ConnectionFields {
  const isSameOrigin =
    stored && getConnectionOrigin(kind, stored) === getConnectionOrigin(kind, input);
  return isSameOrigin ? { ...splitSecrets(kind, stored).secrets, ...input } : input;
}
