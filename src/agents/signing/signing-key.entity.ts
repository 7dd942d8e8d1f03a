import type { JWK } from 'jose';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The newest key signs cards. All are published, so that older signatures still verify. */
@Entity('signing_keys')
export class SigningKeyEntity {
  @PrimaryColumn('uuid', { primaryKeyConstraintName: 'signing_keys_pkey' })
  id!: string;

  @Column('simple-json', { name: 'public_key' })
  publicKey!: Pick<JWK, 'kty' | 'crv' | 'x' | 'y'>;

  /** An encrypted JWK. */
  @Column('text', { name: 'private_key' })
  privateKey!: string;

  @Column('timestamptz', { name: 'created_at', default: () => 'clock_timestamp()' })
  createdAt!: Date;
}
