import type { Artifact, ArtifactChunk, Metadata, Part } from './types.js';

/**
 * Applies a chunk to `artifacts`. A chunk with `append` extends its artifact, or creates it if it
 * does not exist. Any other chunk replaces the artifact.
 *
 * @param shouldMergeText Whether appended text is merged into the last part, as in `appendParts`.
 */
export function applyChunk(
  artifacts: Map<string, Artifact>,
  { artifact, append }: ArtifactChunk,
  shouldMergeText = false,
): void {
  const existing = append ? artifacts.get(artifact.artifactId) : undefined;
  if (!existing) {
    const copy = { ...artifact, parts: [...artifact.parts] };
    if (artifact.metadata) copy.metadata = mergeMetadata(undefined, artifact.metadata);
    artifacts.set(artifact.artifactId, copy);
    return;
  }
  if (shouldMergeText) appendParts(existing.parts, artifact.parts);
  else for (const part of artifact.parts) existing.parts.push(part);
  if (artifact.name) existing.name = artifact.name;
  if (artifact.description) existing.description = artifact.description;
  if (artifact.extensions) existing.extensions = artifact.extensions;
  if (artifact.metadata) existing.metadata = mergeMetadata(existing.metadata, artifact.metadata);
}

/**
 * Appends to `parts`. The first new part is merged into the last existing one if both are text and
 * the new one has no metadata and no different media type. The array is mutated; its parts are not.
 */
export function appendParts(parts: Part[], [first, ...rest]: Part[]): void {
  const last = parts.at(-1);
  const canMerge = !first?.metadata && (first?.mediaType ?? last?.mediaType) === last?.mediaType;
  if (first?.text !== undefined && last?.text !== undefined && canMerge) {
    parts[parts.length - 1] = { ...last, text: last.text + first.text };
  } else if (first && (first.text !== '' || !last)) {
    parts.push(first);
  }
  for (const part of rest) parts.push(part);
}

/**
 * Mutates `target`, so that projecting a task takes linear time. If `target` is `undefined`, the
 * result has no prototype, so that `__proto__` is an ordinary key.
 */
export function mergeMetadata(target: Metadata | undefined, source: Metadata): Metadata {
  return Object.assign(target ?? (Object.create(null) as Metadata), source);
}
