import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The columns are explained on the entities. */
export class Core1798848000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE installation (
        singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
        data_key text NOT NULL
      );

      CREATE TABLE clients (
        id uuid PRIMARY KEY,
        name text NOT NULL,
        role text NOT NULL,
        agents text[] NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now()
      );

      CREATE TABLE api_keys (
        id uuid PRIMARY KEY,
        client_id uuid NOT NULL REFERENCES clients ON DELETE CASCADE,
        hash text NOT NULL UNIQUE,
        created_at timestamptz NOT NULL DEFAULT now()
      );
      CREATE INDEX api_keys_by_client ON api_keys (client_id);

      CREATE TABLE agent_revisions (
        id uuid PRIMARY KEY,
        slug text COLLATE "C" NOT NULL,
        number integer NOT NULL,
        definition text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        UNIQUE (slug, number)
      );

      CREATE TABLE agents (
        slug text COLLATE "C" PRIMARY KEY,
        revision_id uuid NOT NULL REFERENCES agent_revisions,
        enabled boolean NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now()
      );

      -- The task tables have no foreign keys: each would cost a lookup and a lock for every row
      -- written, and one statement always writes a task and its log together.
      CREATE TABLE tasks (
        id uuid PRIMARY KEY,
        revision_id uuid NOT NULL,
        status_at timestamptz NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        lease_until timestamptz,
        queued_at timestamptz,
        seq integer NOT NULL,
        bytes integer NOT NULL,
        epoch integer NOT NULL,
        attempts integer NOT NULL DEFAULT 0,
        context_issued boolean NOT NULL,
        shown boolean NOT NULL,
        agent text COLLATE "C" NOT NULL,
        owner text COLLATE "C" NOT NULL,
        context_id text COLLATE "C" NOT NULL,
        state text COLLATE "C" NOT NULL
      );
      CREATE INDEX tasks_by_owner ON tasks (agent, owner, status_at, id, state)
        WHERE shown OR state <> 'TASK_STATE_COMPLETED';
      CREATE INDEX tasks_by_context ON tasks (context_id);
      CREATE INDEX tasks_leased ON tasks (lease_until) WHERE lease_until IS NOT NULL;
      CREATE INDEX tasks_queued ON tasks (queued_at) WHERE queued_at IS NOT NULL;

      CREATE TABLE task_events (
        task_id uuid NOT NULL,
        seq integer NOT NULL,
        epoch integer NOT NULL,
        outline boolean NOT NULL,
        message_key uuid,
        events text NOT NULL,
        PRIMARY KEY (task_id, seq)
      );
      CREATE UNIQUE INDEX task_events_by_message ON task_events (message_key)
        WHERE message_key IS NOT NULL;

      CREATE TABLE task_steps (
        task_id uuid NOT NULL,
        position integer NOT NULL,
        steps text NOT NULL,
        PRIMARY KEY (task_id, position)
      );

      -- lz4 is much quicker than the default compression, but a server may be built without it.
      DO $$ BEGIN
        ALTER TABLE task_events ALTER events SET COMPRESSION lz4;
        ALTER TABLE task_steps ALTER steps SET COMPRESSION lz4;
      EXCEPTION WHEN feature_not_supported THEN NULL;
      END $$;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP TABLE task_steps, task_events, tasks, agents, agent_revisions,
      api_keys, clients, installation`);
  }
}
