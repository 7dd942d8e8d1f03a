import type { Artifact, Part, Task } from './types.js';

/** Returns a task's artifacts that are not superseded or, if there are none, its status message. */
export function getTaskResult({ artifacts = [], status }: Task): Omit<Artifact, 'artifactId'>[] {
  const currentArtifacts = artifacts.filter((artifact) => artifact.metadata?.superseded !== true);
  if (currentArtifacts.length === 0) return status.message ? [{ parts: status.message.parts }] : [];
  return currentArtifacts.map(({ name, description, metadata, parts }) => ({
    name,
    description,
    metadata,
    parts,
  }));
}

export function flattenParts(artifacts: Pick<Artifact, 'parts'>[]): Part[] {
  return artifacts.flatMap(({ parts }) => parts);
}
