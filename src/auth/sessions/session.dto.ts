import type { Principal } from '../principal.js';

export interface SessionDto {
  /** Whether single sign-on is configured. */
  sso: boolean;
  /** Absent unless the request is authenticated as an operator or an admin. */
  user?: Pick<Principal, 'name' | 'role'>;
}

export function toSessionDto(principal: Principal | undefined, isSsoEnabled: boolean): SessionDto {
  return { sso: isSsoEnabled, user: principal && { name: principal.name, role: principal.role } };
}
