import type { MigrationInterface, QueryRunner } from 'typeorm';

const UNFINISHED = `state IN ('TASK_STATE_SUBMITTED', 'TASK_STATE_WORKING',
  'TASK_STATE_INPUT_REQUIRED', 'TASK_STATE_AUTH_REQUIRED')`;

/** Child tasks, models, MCP servers and usage. The columns are explained on the entities. */
export class Delegation1799366400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE agents ADD uses text[] NOT NULL DEFAULT '{}', ADD kind text NOT NULL DEFAULT 'module';
      ALTER TABLE agents ALTER kind DROP DEFAULT;
      UPDATE agents SET kind = 'remote' WHERE slug IN (SELECT slug FROM remotes);

      ALTER TABLE tasks ADD parent_id uuid;
      CREATE INDEX tasks_by_parent ON tasks (parent_id, id) WHERE parent_id IS NOT NULL;
      CREATE INDEX tasks_unfinished_children ON tasks (id) WHERE parent_id IS NOT NULL AND ${UNFINISHED};
      DROP INDEX tasks_unfinished;
      CREATE INDEX tasks_unfinished ON tasks (owner) WHERE parent_id IS NULL AND ${UNFINISHED};

      CREATE TABLE connections (
        kind text COLLATE "C" NOT NULL,
        slug text COLLATE "C" NOT NULL,
        settings text NOT NULL,
        secrets text NOT NULL,
        updated_at timestamptz NOT NULL,
        PRIMARY KEY (kind, slug)
      );

      CREATE TABLE task_usage (
        task_id uuid NOT NULL,
        id uuid NOT NULL,
        input_tokens bigint NOT NULL,
        output_tokens bigint NOT NULL,
        cost numeric,
        PRIMARY KEY (task_id, id)
      );
      CREATE TABLE daily_usage (
        owner text COLLATE "C" NOT NULL,
        day date NOT NULL,
        agent text COLLATE "C" NOT NULL,
        model text COLLATE "C" NOT NULL,
        input_tokens bigint NOT NULL,
        output_tokens bigint NOT NULL,
        cost numeric,
        PRIMARY KEY (owner, day, agent, model)
      );
      CREATE INDEX daily_usage_by_day ON daily_usage (day);
      CREATE TABLE budgets (
        owner text COLLATE "C" PRIMARY KEY,
        period text NOT NULL,
        tokens double precision,
        cost double precision
      );
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE budgets, daily_usage, task_usage, connections;
      ALTER TABLE tasks DROP parent_id;
      CREATE INDEX tasks_unfinished ON tasks (owner) WHERE ${UNFINISHED};
      ALTER TABLE agents DROP uses, DROP kind;
    `);
  }
}
