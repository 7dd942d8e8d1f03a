import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { TokenIdentity } from '../oidc/claims.js';

/**
 * The API key or user that a session was created for, stored as JSON. A session stores no
 * permissions: each request looks them up by the key or by the groups.
 */
export type SessionHolder = { keyHash: string } | { user: TokenIdentity };

/** A console session. */
@Entity('sessions')
export class SessionEntity {
  /** The SHA-256 hash of the cookie's value. */
  @PrimaryColumn('text', { primaryKeyConstraintName: 'sessions_pkey' })
  hash!: string;

  @Column('simple-json')
  holder!: SessionHolder;

  @Column('timestamptz', { name: 'expires_at' })
  expiresAt!: Date;
}
