import type { Artifact, StreamResponse } from '../../../protocol/types.js';

const HIGH_SURROGATE_PATTERN = /[\ud800-\udbff]/;

/**
 * Protobuf strings are UTF-8, which cannot encode a lone surrogate. If a text part of an artifact
 * ends in a high surrogate, that code unit is moved to the start of the artifact's next text part.
 *
 * @returns A transform for the responses of one call. It keeps pending surrogates between events.
 */
export function createSurrogateJoiner(): (response: StreamResponse) => StreamResponse {
  const pendingSurrogates = new Map<string, string>();

  const joinSurrogates = (artifact: Artifact, append = false): Artifact => {
    let surrogate = append ? (pendingSurrogates.get(artifact.artifactId) ?? '') : '';
    const parts = artifact.parts.map((part) => {
      if (part.text === undefined) return part;
      const text = surrogate + part.text;
      const lastCodeUnit = text.slice(-1);
      surrogate = HIGH_SURROGATE_PATTERN.test(lastCodeUnit) ? lastCodeUnit : '';
      return { ...part, text: surrogate ? text.slice(0, -1) : text };
    });
    pendingSurrogates.set(artifact.artifactId, surrogate);
    return { ...artifact, parts };
  };

  return (response) => {
    if ('task' in response) {
      const artifacts = response.task.artifacts?.map((artifact) => joinSurrogates(artifact));
      return { task: { ...response.task, artifacts } };
    }
    if (!('artifactUpdate' in response)) return response;
    const update = response.artifactUpdate;
    const artifact = joinSurrogates(update.artifact, update.append);
    return { artifactUpdate: { ...update, artifact } };
  };
}
