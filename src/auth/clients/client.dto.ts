import { z } from 'zod';
import { createPageQuerySchema } from '../../common/pagination.js';
import { idSchema, storableTextSchema } from '../../common/validation.js';
import { limitsSchema } from '../../rate-limits/effective-limits.js';
import type { CreatedApiKey } from '../api-keys/api-key.repository.js';
import { permissionsShape } from '../principal.js';
import type { ClientEntity } from './client.entity.js';

export const clientBodySchema = z.strictObject({
  name: storableTextSchema.trim().min(1).max(200),
  ...permissionsShape,
  limits: limitsSchema.default({}),
});

export const clientSchema = clientBodySchema
  .extend({ id: z.string(), createdAt: z.iso.datetime() })
  .meta({ id: 'Client' });

export const newClientSchema = clientSchema
  .extend({ key: z.string().describe('Returned only in this response'), keyId: z.string() })
  .meta({ id: 'NewClient' });

export const listClientsQuerySchema = createPageQuerySchema(idSchema);

export type ListClientsQuery = z.infer<typeof listClientsQuerySchema>;
export type ClientDto = z.infer<typeof clientSchema>;
export type NewClientDto = z.infer<typeof newClientSchema>;

export function toClientDto({
  id,
  name,
  role,
  agents,
  limits,
  createdAt,
}: ClientEntity): ClientDto {
  return { id, name, role, agents, limits, createdAt: createdAt.toISOString() };
}

export function toNewClientDto(client: ClientEntity, { id, key }: CreatedApiKey): NewClientDto {
  return { ...toClientDto(client), key, keyId: id };
}
