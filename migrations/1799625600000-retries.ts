import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Links a task to its retry. The audit log supplies the links of earlier retries. */
export class Retries1799625600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE tasks ADD retry_of uuid, ADD retried_as uuid;

      CREATE TEMPORARY TABLE retries AS
        SELECT target::uuid AS original_id, (details::json ->> 'newTask')::uuid AS retry_id
        FROM audit_log WHERE action = 'task.retry';
      UPDATE tasks SET retry_of = original_id FROM retries WHERE id = retry_id;
      UPDATE tasks SET retried_as = retry_id
        FROM (SELECT DISTINCT ON (original_id) * FROM retries ORDER BY original_id, retry_id DESC) latest
        WHERE id = original_id;
      DROP TABLE retries;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE tasks DROP retry_of, DROP retried_as');
  }
}
