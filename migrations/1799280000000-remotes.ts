import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Remote agents and the directory. The columns are explained on the entities. */
export class Remotes1799280000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE agent_revisions ADD imported text;

      CREATE TABLE remotes (
        slug text COLLATE "C" PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
        origins text NOT NULL,
        credentials text,
        health text NOT NULL,
        last_error text,
        etag text,
        checked_at timestamptz NOT NULL
      );

      CREATE TABLE directory (
        slug text COLLATE "C" PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
        facets text[] NOT NULL,
        words tsvector NOT NULL
      );
      CREATE INDEX directory_by_facet ON directory USING gin (facets) WITH (fastupdate = off);
      CREATE INDEX directory_by_word ON directory USING gin (words) WITH (fastupdate = off);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE directory, remotes; ALTER TABLE agent_revisions DROP imported');
  }
}
