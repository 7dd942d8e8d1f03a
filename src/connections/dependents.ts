import type { EntityManager } from 'typeorm';
import type { Dependency } from '../agent-kinds/agent-kind.js';
import { ConflictError } from '../common/errors.js';

export const DEPENDENCY_NOUNS = { agent: 'agent', model: 'model', 'mcp-server': 'MCP server' };

export const toDependencyLabel = ({ kind, slug }: Omit<Dependency, 'field'>) => `${kind}:${slug}`;

/** @throws ConflictError if the current definition of any agent references the resource. */
export async function assertNoDependents(
  manager: EntityManager,
  kind: Dependency['kind'],
  slug: string,
): Promise<void> {
  const dependents: { slug: string }[] = await manager.query(
    'SELECT slug FROM agents WHERE $1 = ANY (uses) ORDER BY slug LIMIT 10',
    [toDependencyLabel({ kind, slug })],
  );
  if (dependents.length === 0) return;
  const names = dependents.map((dependent) => `"${dependent.slug}"`).join(', ');
  throw new ConflictError(
    'resource-in-use',
    `The ${DEPENDENCY_NOUNS[kind]} "${slug}" is used by ${names}. Change or delete those agents first.`,
  );
}
