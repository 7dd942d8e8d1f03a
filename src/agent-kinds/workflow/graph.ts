/** Maps each step ID to the IDs in its `needs`. Each of those must also be a key. */
export type DependencyGraph = ReadonlyMap<string, readonly string[]>;

/** Orders each step after its dependencies. Omits the steps in a cycle and downstream of one. */
export function sortTopologically(graph: DependencyGraph): string[] {
  const pendingCounts = new Map([...graph].map(([id, dependencies]) => [id, dependencies.length]));
  const dependents = new Map([...graph.keys()].map((id) => [id, [] as string[]]));
  for (const [id, dependencies] of graph)
    for (const dependencyId of dependencies) dependents.get(dependencyId)?.push(id);

  const sortedIds = [...graph.keys()].filter((id) => pendingCounts.get(id) === 0);
  for (const sortedId of sortedIds) {
    for (const id of dependents.get(sortedId) ?? []) {
      const pendingCount = (pendingCounts.get(id) ?? 0) - 1;
      pendingCounts.set(id, pendingCount);
      if (pendingCount === 0) sortedIds.push(id);
    }
  }
  return sortedIds;
}

/**
 * @param sortedIds The result of `sortTopologically`.
 * @returns The path from a step back to itself, or an empty array if there is no cycle.
 */
export function findCycle(graph: DependencyGraph, sortedIds: readonly string[]): string[] {
  const sortedIdSet = new Set(sortedIds);
  const isUnsorted = (id: string) => !sortedIdSet.has(id);
  const path: string[] = [];
  let id = [...graph.keys()].find(isUnsorted);
  while (id !== undefined) {
    if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
    path.push(id);
    id = graph.get(id)?.find(isUnsorted);
  }
  return [];
}

/** Returns the `candidateIds` that are not direct or transitive dependencies of `stepId`. */
export function findNonUpstream(
  graph: DependencyGraph,
  stepId: string,
  candidateIds: Iterable<string>,
): Set<string> {
  const remainingIds = new Set(candidateIds);
  const upstreamIds = new Set(graph.get(stepId));
  for (const id of upstreamIds) {
    if (remainingIds.size === 0) break;
    remainingIds.delete(id);
    for (const dependencyId of graph.get(id) ?? []) upstreamIds.add(dependencyId);
  }
  return remainingIds;
}
