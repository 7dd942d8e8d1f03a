import { stringify } from 'safe-stable-stringify';
import type { AgentDefinition } from '../agent-definition.js';
import { applyDefinitionDefaults } from '../stored-definition.js';
import type { ConfigurationChangeDto } from './configuration.dto.js';

/** Compares two JSON values, ignoring the order of keys. */
export function isDifferent(left: unknown, right: unknown): boolean {
  return stringify(left) !== stringify(right);
}

/** Adds the `action` that turns `before` into `after`. A new resource has no `before`. */
export function createChange({
  section,
  slug,
  before,
  after,
  secrets,
  code,
}: Omit<ConfigurationChangeDto, 'action'>): ConfigurationChangeDto {
  const isChanged = secrets.length > 0 || code !== undefined || isDifferent(before, after);
  const existingAction = isChanged ? 'update' : 'none';
  return {
    section,
    slug,
    action: before ? existingAction : 'create',
    before,
    after,
    secrets,
    code,
  };
}

/** Lists the names of the secret fields that differ, and marks those that are removed. */
export function listChangedSecrets(
  before: Record<string, unknown>,
  after: Record<string, unknown>,
): string[] {
  return Object.keys({ ...before, ...after })
    .filter((name) => isDifferent(before[name], after[name]))
    .map((name) => (name in after ? name : `${name} (removed)`));
}

/** Converts a definition to its exported form, which omits common fields at their defaults. */
export function toAgentDocument(
  { kind, config, ...commonFields }: AgentDefinition,
  enabled: boolean,
): Record<string, unknown> {
  const defaults: Record<string, unknown> = applyDefinitionDefaults({ kind, config });
  const overrides = Object.entries(commonFields).filter(([name, value]) =>
    isDifferent(value, defaults[name]),
  );
  return { kind, ...Object.fromEntries(overrides), enabled, config };
}
