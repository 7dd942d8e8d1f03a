import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { DataSource, QueryFailedError } from 'typeorm';
import { translateDatabaseError } from './database-errors.js';
import { OrmPool } from './orm-pool.js';

const OUTAGE = { code: 'database-unavailable' };

const createError = (message: string, code?: string) => Object.assign(new Error(message), { code });

describe('translateDatabaseError', () => {
  let emptyDirectory: string;
  beforeAll(async () => (emptyDirectory = await mkdtemp(join(tmpdir(), 'baton-'))));
  afterAll(() => rm(emptyDirectory, { recursive: true }));

  test('returns the error of a missing file unchanged', async () => {
    const error = await readFile(join(emptyDirectory, 'missing')).catch((cause: unknown) => cause);
    expect(translateDatabaseError(error)).toBe(error);
  });

  describe.each([
    ['a timeout', createError('Query read timeout')],
    ['a reset connection', createError('read ECONNRESET', 'ECONNRESET')],
    ['a shutdown', createError('terminating connection', '57P01')],
  ])('%s', (_, error) => {
    test('is unchanged if it is not from the driver', () => {
      expect(translateDatabaseError(error)).toBe(error);
    });

    test("is an outage if it failed one of TypeORM's statements", () => {
      expect(translateDatabaseError(new QueryFailedError('', [], error))).toMatchObject(OUTAGE);
    });
  });

  test('returns the error of a rejected statement unchanged', () => {
    const error = new QueryFailedError('', [], createError('no column "timeout"', '42703'));
    expect(translateDatabaseError(error)).toBe(error);
  });

  test("reports an outage if TypeORM cannot connect to the server's socket", async () => {
    const driver = { ...pg, Pool: OrmPool };
    const dataSource = new DataSource({ type: 'postgres', host: emptyDirectory, driver });
    expect(await dataSource.initialize().catch(translateDatabaseError)).toMatchObject(OUTAGE);
  });
});
