import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Concurrency limits, and tasks that must run apart. The columns are explained on the entities. */
export class Admission1799107200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE agents ADD concurrency integer;
      ALTER TABLE tasks ADD crashes integer NOT NULL DEFAULT 0, ADD aside text;
      CREATE INDEX tasks_held ON tasks (agent, id) WHERE queued_at = 'infinity';
      CREATE INDEX tasks_apart ON tasks (agent) WHERE crashes >= 2 AND queued_at IS NOT NULL;

      -- How many more of an agent's tasks may run; NULL if it has no limit. The answer holds until
      -- the caller commits. It is a function so that the count is taken after the lock, and so that
      -- a stalled worker cannot keep the lock. A task that waits to run apart keeps its place.
      -- A parent that is back from its children goes ahead of the line: it counts, except to its like.
      CREATE FUNCTION free_places(of_agent text, to_return boolean DEFAULT false)
      RETURNS integer VOLATILE LANGUAGE plpgsql AS $$
      BEGIN
        PERFORM pg_advisory_xact_lock(hashtextextended('places ' || of_agent, 0));
        RETURN (SELECT concurrency FROM agents WHERE slug = of_agent)
          - (SELECT count(*) FROM (SELECT agent, aside FROM tasks WHERE lease_until IS NOT NULL OFFSET 0) t
             WHERE agent = of_agent AND (aside IS NULL OR (aside = 'returning' AND NOT to_return)))
          - (SELECT count(*) FROM tasks WHERE agent = of_agent AND crashes >= 2 AND queued_at IS NOT NULL);
      END $$;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP FUNCTION free_places;
      DROP INDEX tasks_held;
      ALTER TABLE tasks DROP crashes, DROP aside;
      ALTER TABLE agents DROP concurrency;
    `);
  }
}
