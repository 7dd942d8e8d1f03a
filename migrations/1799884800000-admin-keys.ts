import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Records the earlier values of `admin_key_hash`, so that none of those keys is applied again. */
export class AdminKeys1799884800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(
      "ALTER TABLE installation ADD replaced_admin_key_hashes text[] NOT NULL DEFAULT '{}'",
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE installation DROP replaced_admin_key_hashes');
  }
}
