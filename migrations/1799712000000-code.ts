import type { MigrationInterface, QueryRunner } from 'typeorm';

/**
 * Stores the code of module agents, and completes earlier deletions of agents. A grant for a slug
 * that never had an agent is kept. The columns are explained on the entities.
 */
export class Code1799712000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE agent_code (
        digest text COLLATE "C" PRIMARY KEY,
        files text NOT NULL,
        is_example boolean NOT NULL
      );
      ALTER TABLE agent_revisions ADD code_digest text COLLATE "C" REFERENCES agent_code;

      CREATE TABLE agent_deletions (
        slug text COLLATE "C" PRIMARY KEY,
        last_revision integer NOT NULL,
        deleted_at timestamptz NOT NULL DEFAULT now()
      );
      INSERT INTO agent_deletions (slug, last_revision)
        SELECT slug, max(number) FROM agent_revisions
        WHERE slug NOT IN (SELECT slug FROM agents) GROUP BY slug;
    `);
    for (const table of ['clients', 'groups']) {
      await runner.query(`
        UPDATE ${table} SET agents = ARRAY(
          SELECT name FROM unnest(agents) WITH ORDINALITY AS grants (name, position)
          WHERE name NOT IN (SELECT slug FROM agent_deletions) ORDER BY position)
        WHERE EXISTS (SELECT FROM agent_deletions WHERE slug = ANY (agents))`);
    }
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE agent_revisions DROP code_digest;
      DROP TABLE agent_code, agent_deletions;
    `);
  }
}
