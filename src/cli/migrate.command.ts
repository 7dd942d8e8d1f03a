import { migrations } from '../../migrations/index.js';
import { readEnvironment, withDatabase } from '../app/bootstrap.js';
import { printResult } from './output.js';
import type { GlobalOptions } from './target.js';

/** `baton serve` also migrates. This command is for deployments that migrate before nodes start. */
export async function migrateDatabase(options: GlobalOptions): Promise<void> {
  await withDatabase(readEnvironment(), () => Promise.resolve());
  const latest = migrations.at(-1)?.name;
  printResult(options, { latest }, `The database is up to date (${latest}).`);
}
