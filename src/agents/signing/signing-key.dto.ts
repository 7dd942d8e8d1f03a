import type { JWK } from 'jose';
import { z } from 'zod';
import type { SigningKeyEntity } from './signing-key.entity.js';
import { SIGNING_ALGORITHM } from './signing-key.service.js';

export const signingKeySchema = z
  .object({ id: z.string(), createdAt: z.iso.datetime() })
  .meta({ id: 'SigningKey' });

export type SigningKeyDto = z.infer<typeof signingKeySchema>;

export function toSigningKeyDto({ id, createdAt }: SigningKeyEntity): SigningKeyDto {
  return { id, createdAt: createdAt.toISOString() };
}

export function toPublicJwk({ id, publicKey }: SigningKeyEntity): JWK {
  return { kid: id, alg: SIGNING_ALGORITHM, use: 'sig', ...publicKey };
}
