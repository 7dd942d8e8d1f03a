import type { EntityManager } from 'typeorm';
import type { AgentKind, Dependency } from '../agent-kinds/agent-kind.js';
import { AGENT_KINDS } from '../agent-kinds/agent-kinds.js';
import { ValidationError } from '../common/errors.js';
import { createValidationError } from '../common/validation.js';
import { DEPENDENCY_NOUNS, toDependencyLabel } from '../connections/dependents.js';
import type { AgentDefinition } from './agent-definition.js';
import type { NewRevision } from './revision.js';

const dependencyCache = new WeakMap<AgentDefinition, Dependency[]>();

function computeDependencies({ kind, config }: AgentDefinition): Dependency[] {
  return (AGENT_KINDS[kind] as AgentKind<unknown>).listDependencies?.(config) ?? [];
}

/** Lists the agents, models and MCP servers that a definition references. */
function listDependencies(definition: AgentDefinition): Dependency[] {
  return dependencyCache.getOrInsertComputed(definition, computeDependencies);
}

/** Returns the value of the column `agents.uses`. */
export function listDependencyLabels(definition: AgentDefinition): string[] {
  return [...new Set(listDependencies(definition).map(toDependencyLabel))];
}

/** Lists the slugs of the agents that a definition references. */
export function listCallees(definition: AgentDefinition): string[] {
  const slugs = listDependencies(definition).flatMap(({ kind, slug }) =>
    kind === 'agent' ? slug : [],
  );
  return [...new Set(slugs)];
}

/**
 * @param localServerSlugs The MCP servers in `BATON_MCP_FILE`.
 * @throws ValidationError if a dependency is not registered, or a workflow contains itself.
 */
export async function assertDependenciesExist(
  manager: EntityManager,
  { slug, definition }: NewRevision,
  localServerSlugs: Iterable<string>,
): Promise<void> {
  const dependencies = listDependencies(definition);
  if (dependencies.length === 0) return;
  const registered: Omit<Dependency, 'field'>[] = await manager.query(
    `SELECT 'agent' AS kind, slug FROM agents WHERE slug = ANY ($1)
     UNION ALL SELECT kind, slug FROM connections WHERE slug = ANY ($1)`,
    [dependencies.map((dependency) => dependency.slug)],
  );
  registered.push({ kind: 'agent', slug });
  for (const serverSlug of localServerSlugs)
    registered.push({ kind: 'mcp-server', slug: serverSlug });
  const registeredLabels = new Set(registered.map(toDependencyLabel));
  const violations = dependencies
    .filter((dependency) => !registeredLabels.has(toDependencyLabel(dependency)))
    .map((dependency) => ({
      field: dependency.field,
      description: `there is no ${DEPENDENCY_NOUNS[dependency.kind]} "${dependency.slug}"`,
    }));
  if (violations.length > 0) throw createValidationError(violations);
  if (definition.kind === 'workflow') await assertNoWorkflowCycle(manager, slug, dependencies);
}

/** A model can end a recursion by not calling the agent again, but a workflow never would. */
async function assertNoWorkflowCycle(
  manager: EntityManager,
  slug: string,
  dependencies: Dependency[],
): Promise<void> {
  const [cycle]: { origin: string }[] = await manager.query(
    `WITH RECURSIVE reachable (origin, slug) AS (
       SELECT slug, slug COLLATE "C" FROM unnest($1::text[]) AS slug
       UNION SELECT origin, split_part(label, ':', 2) COLLATE "C"
       FROM reachable JOIN agents USING (slug), unnest(uses) AS label
       WHERE kind = 'workflow' AND slug <> $2
     ) SELECT origin FROM reachable WHERE slug = $2 LIMIT 1`,
    [dependencies.map((dependency) => dependency.slug), slug],
  );
  const origin = dependencies.find((dependency) => dependency.slug === cycle?.origin);
  if (origin) {
    throw ValidationError.forField(
      origin.field,
      `is a cycle: "${origin.slug}" leads back to the workflow "${slug}"`,
    );
  }
}
