import { Column, Entity, Index, PrimaryColumn, Unique } from 'typeorm';

/**
 * - `done`: the task's last event was delivered.
 * - `dead`: deliveries failed for `BATON_WEBHOOK_RETRY_MS`.
 * - `gone`: the receiver responded with 410.
 */
export const WEBHOOK_STATES = ['active', 'done', 'dead', 'gone'] as const;

export type WebhookState = (typeof WEBHOOK_STATES)[number];

/** A push notification config, and its delivery cursor in its task's event log. */
@Entity('webhooks')
@Unique('webhooks_task_id_config_id_key', ['taskId', 'configId'])
@Index('webhooks_to_check', ['checkAt'], { where: 'check_at IS NOT NULL' })
@Index('webhooks_given_up', ['id'], { where: "state IN ('dead', 'gone')" })
export class WebhookEntity {
  /** A UUIDv7, so ids are ordered by time of creation. */
  @PrimaryColumn('uuid', { primaryKeyConstraintName: 'webhooks_pkey' })
  id!: string;

  @Column('uuid', { name: 'task_id' })
  taskId!: string;

  /** The config's id in the A2A API. It is unique only within the task. */
  @Column({ type: 'text', name: 'config_id', collation: 'C' })
  configId!: string;

  /** The A2A version of the request that saved the config, which is also that of its payloads. */
  @Column('text')
  version!: string;

  /** The only part of the URL that operators see, because its path may be a secret. */
  @Column('text')
  origin!: string;

  /** The encrypted `WebhookTarget`: the URL, the token and the authentication. */
  @Column('text')
  target!: string;

  @Column({ type: 'text', collation: 'C', default: 'active' })
  state!: WebhookState;

  /** The trace that its deliveries belong to. */
  @Column('text', { nullable: true })
  traceparent!: string | null;

  /** The first delivery is the full task as of the event with this sequence number. */
  @Column('integer', { name: 'first_seq' })
  firstSeq!: number;

  /** The sequence number of the last event that was delivered or skipped. */
  @Column('integer')
  seq!: number;

  /** The fencing token. Each claim and each release of the lease increments it. */
  @Column('integer', { default: 0 })
  epoch!: number;

  /** The earliest time of the next claim: the end of a lease or of a backoff. */
  @Column('timestamptz', { name: 'not_before', default: () => 'now()' })
  notBefore!: Date;

  /** When the sweep next checks for a lost job. Set while the webhook is active. */
  @Column('timestamptz', { name: 'check_at', nullable: true })
  checkAt!: Date | null;

  /** The number of failed attempts to deliver the next event. */
  @Column('integer', { default: 0 })
  failures!: number;

  @Column('timestamptz', { name: 'failing_since', nullable: true })
  failingSince!: Date | null;

  @Column('timestamptz', { name: 'created_at', default: () => 'now()' })
  createdAt!: Date;
}
