import { z } from 'zod';
import { parseJson } from '../common/json.js';
import { bigintPositionSchema, createPageQuerySchema } from '../common/pagination.js';
import { storableTextSchema, timestampSchema } from '../common/validation.js';
import type { AuditEntity } from './audit.entity.js';

export const auditQuerySchema = createPageQuerySchema(bigintPositionSchema).extend({
  actor: storableTextSchema
    .optional()
    .describe("A client's id, a token's issuer#subject, or `host`"),
  action: storableTextSchema
    .optional()
    .describe(
      'An action such as `agent.delete`, or a resource such as `agent` for all its actions',
    ),
  target: storableTextSchema.optional(),
  since: timestampSchema.optional(),
  until: timestampSchema.optional(),
  q: storableTextSchema
    .optional()
    .describe("A substring of the actor's name, the action, the target or the details"),
});

export const auditEntrySchema = z
  .object({
    at: z.iso.datetime(),
    actor: z.object({ id: z.string(), name: z.string(), address: z.string().optional() }),
    action: z.string(),
    target: z.string(),
    details: z.looseObject({}),
  })
  .meta({ id: 'AuditEntry' });

export type AuditQuery = z.infer<typeof auditQuerySchema>;
export type AuditEntryDto = z.infer<typeof auditEntrySchema>;

export function toAuditEntryDto(entry: AuditEntity): AuditEntryDto {
  return {
    at: entry.createdAt.toISOString(),
    actor: { id: entry.actorId, name: entry.actorName, address: entry.address ?? undefined },
    action: entry.action,
    target: entry.target,
    details: parseJson(entry.details) as AuditEntryDto['details'],
  };
}
