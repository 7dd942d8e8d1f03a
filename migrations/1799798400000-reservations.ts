import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Lets the usage of a model request be recorded as an estimate, and corrected later. */
export class Reservations1799798400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE task_usage ADD reserved_on date');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE task_usage DROP reserved_on');
  }
}
