import { z } from 'zod';
import { getAgentUrl } from '../../../agents/agent-url.js';
import { describeAgent } from '../../../agents/cards/agent-card.js';
import { HEALTH_STATES } from '../../../agents/remotes/remote.entity.js';
import type { RegisteredAgent } from '../../../agents/revision.js';
import { createPageQuerySchema } from '../../../common/pagination.js';
import { normalizeMode } from '../../../protocol/media-types.js';

const termSchema = z.string().max(1000);

/** A repeatable parameter. Empty values are ignored, and every other value must match. */
const termListSchema = z
  .preprocess((value) => [value].flat().filter(Boolean), z.array(termSchema).max(20))
  .default([]);

/** Treats an empty parameter as an absent one. */
function toOptionalParam<T>(schema: z.ZodType<T>) {
  return z.preprocess((value) => value || undefined, schema.optional()).optional();
}

export const directoryQuerySchema = createPageQuerySchema(z.int32().min(0)).extend({
  q: termSchema.optional(),
  tag: termListSchema,
  capability: termListSchema,
  mode: toOptionalParam(termSchema.transform(normalizeMode)),
  health: toOptionalParam(z.enum(HEALTH_STATES)),
});

export function toDirectoryEntryDto(
  agent: RegisteredAgent,
  health: string,
  publicUrl: string,
): object {
  const { slug } = agent;
  return { slug, url: getAgentUrl(publicUrl, slug), health, ...describeAgent(agent, false) };
}
