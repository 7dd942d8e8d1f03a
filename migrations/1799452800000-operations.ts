import type { MigrationInterface, QueryRunner } from 'typeorm';

const RARE_STATE = `state NOT IN ('TASK_STATE_SUBMITTED', 'TASK_STATE_WORKING', 'TASK_STATE_COMPLETED')`;

/** What operators look at, and their sessions. The columns are explained on the entities. */
export class Operations1799452800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE tasks ADD call_name text;
      CREATE INDEX tasks_by_agent ON tasks (agent, id);
      CREATE INDEX tasks_by_client ON tasks (owner, id);
      CREATE INDEX tasks_by_state ON tasks (state, id) WHERE ${RARE_STATE};
      CREATE INDEX tasks_by_agent_and_state ON tasks (agent, state, id) WHERE ${RARE_STATE};
      ALTER TABLE webhooks ADD traceparent text;

      CREATE TABLE task_handovers (
        task_id uuid NOT NULL,
        at timestamptz NOT NULL DEFAULT now(),
        epoch integer NOT NULL,
        kind text NOT NULL,
        node text,
        job text,
        reason text,
        PRIMARY KEY (task_id, epoch)
      );

      CREATE TABLE activity (
        agent text COLLATE "C" NOT NULL,
        at timestamptz NOT NULL,
        process uuid NOT NULL,
        completed integer NOT NULL,
        failed integer NOT NULL,
        other integer NOT NULL,
        queued integer NOT NULL,
        durations integer[] NOT NULL,
        PRIMARY KEY (agent, at, process)
      );
      CREATE INDEX activity_failing ON activity (at) WHERE failed > 0 AND agent <> '';

      CREATE TABLE nodes (
        id uuid PRIMARY KEY,
        name text NOT NULL,
        role text NOT NULL,
        version text NOT NULL,
        slots integer NOT NULL,
        running integer NOT NULL,
        started_at timestamptz NOT NULL DEFAULT now(),
        seen_at timestamptz NOT NULL DEFAULT now()
      );

      CREATE TABLE sessions (
        hash text PRIMARY KEY,
        holder text NOT NULL,
        expires_at timestamptz NOT NULL
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE sessions, nodes, activity, task_handovers;
      ALTER TABLE webhooks DROP traceparent;
      DROP INDEX tasks_by_agent, tasks_by_client, tasks_by_state, tasks_by_agent_and_state;
      ALTER TABLE tasks DROP call_name;
    `);
  }
}
