import type { EntityManager } from 'typeorm';
import { getEffectiveDefinition } from '../effective-definition.js';
import type { Revision } from '../revision.js';
import { listAgentFacets } from './facets.js';
import { tokenizeDocument } from './tokenizer.js';

/** A `tsvector` holds at most one megabyte. */
const MAX_TOKENS_PER_WEIGHT = 5000;

const UPSERT_ENTRY_SQL = `
  INSERT INTO directory (slug, facets, words)
  VALUES ($1, $2,
    setweight(to_tsvector('english', $3), 'A') || setweight(to_tsvector('english', $4), 'B') ||
    setweight(to_tsvector('english', $5), 'C') || setweight(to_tsvector('english', $6), 'D'))
  ON CONFLICT (slug) DO UPDATE SET facets = excluded.facets, words = excluded.words`;

/** Writes an agent's directory entry. Skills that are `authenticatedOnly` are not indexed. */
export async function indexAgent(manager: EntityManager, revision: Revision): Promise<void> {
  const definition = getEffectiveDefinition(revision);
  const skills = definition.skills.filter((skill) => !skill.authenticatedOnly);
  const tokensByWeight = [
    [revision.slug, definition.name],
    skills.flatMap((skill) => [skill.name ?? skill.id, ...(skill.tags ?? [])]),
    [definition.description, ...skills.map((skill) => skill.description)],
    skills.flatMap((skill) => skill.examples ?? []),
  ].map((texts) => tokenizeDocument(texts.join(' ')).slice(0, MAX_TOKENS_PER_WEIGHT).join(' '));
  const facets = listAgentFacets({ ...definition, skills });
  await manager.query(UPSERT_ENTRY_SQL, [revision.slug, facets, ...tokensByWeight]);
}
