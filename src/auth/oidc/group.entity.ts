import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Role } from '../principal.js';

/** The permissions of the members of a group at the identity provider. */
@Entity('groups')
export class GroupEntity {
  /** The name as it appears in the groups claim. */
  @PrimaryColumn('text', { collation: 'C', primaryKeyConstraintName: 'groups_pkey' })
  name!: string;

  @Column('text')
  role!: Role;

  @Column('text', { array: true })
  agents!: string[];
}
