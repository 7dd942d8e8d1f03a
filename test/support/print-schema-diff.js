/**
 * Prints, as a JSON array, the statements that TypeORM would run to synchronize a database with the
 * compiled entities. Usage: node print-schema-diff.js <database URL>
 */
import { join } from 'node:path';
import { DataSource } from 'typeorm';

const dataSource = await new DataSource({
  type: 'postgres',
  url: process.argv[2],
  entities: [join(import.meta.dirname, '../../dist/src/**/*.entity.js')],
}).initialize();
const { upQueries } = await dataSource.driver.createSchemaBuilder().log();
console.log(JSON.stringify(upQueries.map(({ query }) => query)));
await dataSource.destroy();
