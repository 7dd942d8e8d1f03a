import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Limits } from '../../rate-limits/effective-limits.js';
import type { Principal, Role } from '../principal.js';

@Entity('clients')
export class ClientEntity implements Principal {
  @PrimaryColumn('uuid', { primaryKeyConstraintName: 'clients_pkey' })
  id!: string;

  @Column('text')
  name!: string;

  @Column('text')
  role!: Role;

  @Column('text', { array: true })
  agents!: string[];

  @Column('simple-json', { default: '{}' })
  limits!: Limits;

  @Column('timestamptz', { name: 'created_at', default: () => 'now()' })
  createdAt!: Date;
}
