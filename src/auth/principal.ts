import { z } from 'zod';
import { SLUG_PATTERN } from '../common/validation.js';
import type { Limits } from '../rate-limits/effective-limits.js';

/** In ascending order: each role includes the permissions of those before it. */
export const ROLES = ['caller', 'operator', 'admin'] as const;

export type Role = (typeof ROLES)[number];

const grantSchema = z
  .string()
  .refine((text) => text === '*' || SLUG_PATTERN.test(text), 'must be a slug or "*"');

/** The permissions that an admin assigns to a client or a group. */
export const permissionsShape = {
  agents: z
    .array(grantSchema)
    .max(10_000)
    .default([])
    .describe('The slugs of the agents that may be called, or "*" for all'),
  role: z.enum(ROLES).default('caller'),
};

/** An authenticated caller. */
export interface Principal {
  /** Stored as the `owner` of the tasks that the caller creates. */
  id: string;
  name: string;
  role: Role;
  /** The slugs of the agents that it may call, or `*` for all. */
  agents: string[];
  limits?: Limits;
  /** The expiry of the credential, in milliseconds since the epoch. */
  expiresAt?: number;
}

export const getAgentScope = (slug: string) => `agent:${slug}`;

export function hasAgentGrant({ agents }: Principal, slug: string): boolean {
  return agents.includes('*') || agents.includes(slug);
}

export function hasRole({ role }: Pick<Principal, 'role'>, minimumRole: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(minimumRole);
}
