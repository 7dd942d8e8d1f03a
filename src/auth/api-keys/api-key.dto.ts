import { z } from 'zod';
import { createPageQuerySchema } from '../../common/pagination.js';
import { idSchema, timestampSchema } from '../../common/validation.js';
import type { ApiKeyEntity } from './api-key.entity.js';
import type { CreatedApiKey } from './api-key.repository.js';

const DAY_MS = 86_400_000;

const expiresAtSchema = timestampSchema
  .refine((date) => date > new Date(), 'must be in the future')
  .optional();

export const createApiKeySchema = z.strictObject({ expiresAt: expiresAtSchema }).prefault({});

export const rotateApiKeySchema = z
  .strictObject({
    expiresAt: expiresAtSchema,
    graceMs: z
      .int()
      .min(0)
      .max(365 * DAY_MS)
      .default(DAY_MS)
      .describe('How long the old key remains valid'),
  })
  .prefault({});

export const listApiKeysQuerySchema = createPageQuerySchema(idSchema);

export const apiKeySchema = z
  .object({
    id: z.string(),
    createdAt: z.iso.datetime(),
    expiresAt: z.iso.datetime().optional(),
    lastUsedAt: z.iso.datetime().optional(),
  })
  .meta({ id: 'ApiKey' });

export const newApiKeySchema = apiKeySchema
  .extend({ key: z.string().describe('Returned only in this response') })
  .meta({ id: 'NewApiKey' });

export type CreateApiKeyDto = z.infer<typeof createApiKeySchema>;
export type RotateApiKeyDto = z.infer<typeof rotateApiKeySchema>;
export type ListApiKeysQuery = z.infer<typeof listApiKeysQuerySchema>;
export type ApiKeyDto = z.infer<typeof apiKeySchema>;
export type NewApiKeyDto = z.infer<typeof newApiKeySchema>;

export function toApiKeyDto({ id, createdAt, expiresAt, lastUsedAt }: ApiKeyEntity): ApiKeyDto {
  return {
    id,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString(),
    lastUsedAt: lastUsedAt?.toISOString(),
  };
}

export function toNewApiKeyDto(created: CreatedApiKey): NewApiKeyDto {
  return { ...toApiKeyDto(created), key: created.key };
}
