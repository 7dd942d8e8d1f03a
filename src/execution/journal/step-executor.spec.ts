import { jest } from '@jest/globals';
import { setImmediate as waitForImmediate } from 'node:timers/promises';
import type { StepRecord } from '../../tasks/step-record.js';
import { Journal } from './journal.js';
import { StepExecutor } from './step-executor.js';

const EPOCH = 2;

function createRun(earlierRecords: StepRecord[] = []) {
  const journal = new Journal(earlierRecords);
  const committedRecords: StepRecord[] = [];
  const commitSteps = jest.fn(async (records: StepRecord[]) => {
    committedRecords.push(...records);
  });
  const executor = new StepExecutor(journal, EPOCH, { commitSteps });
  const runStep = (name: string, operation: () => unknown) =>
    executor.executeStep(journal.currentScope.allocateKey('step', name), operation);
  const runFailingStep = (name: string, error: unknown = new Error('Failed')) =>
    runStep(name, () => Promise.reject(error)).catch((thrown) => thrown);
  return { executor, commitSteps, committedRecords, runStep, runFailingStep };
}

const listKeys = (records: StepRecord[]) => records.map((record) => record.key);

describe('StepExecutor', () => {
  describe('a new step', () => {
    test('commits its result with its key and the epoch', async () => {
      const { runStep, committedRecords } = createRun();
      await runStep('quote', () => 40);
      expect(committedRecords).toEqual([{ key: '/step:quote#0', epoch: EPOCH, result: 40 }]);
    });

    test('returns its result after a JSON round trip', async () => {
      const result = await createRun().runStep('now', () => new Date(0));
      expect(result).toBe('1970-01-01T00:00:00.000Z');
    });

    test('does not resolve before its record is committed', async () => {
      const { runStep, commitSteps } = createRun();
      commitSteps.mockReturnValue(new Promise(() => {}));
      expect(await Promise.race([runStep('a', () => 1), waitForImmediate('pending')])).toBe(
        'pending',
      );
    });

    test('rejects if its record cannot be committed', async () => {
      const { runStep, commitSteps } = createRun();
      commitSteps.mockRejectedValue(new Error('Lease lost'));
      await expect(runStep('a', () => 1)).rejects.toThrow('Lease lost');
    });
  });

  describe('a recorded step', () => {
    test.each([[40], [undefined]])('returns %j without running again', async (result) => {
      const record = JSON.parse(JSON.stringify({ key: '/step:quote#0', epoch: 1, result }));
      const operation = jest.fn();
      expect(await createRun([record]).runStep('quote', operation)).toBe(result);
      expect(operation).not.toHaveBeenCalled();
    });

    test('does not affect the next step of its name', async () => {
      const { runStep } = createRun([{ key: '/step:item#0', epoch: 1, result: 'recorded' }]);
      const results = [await runStep('item', () => 'new'), await runStep('item', () => 'new')];
      expect(results).toEqual(['recorded', 'new']);
    });

    test('is replayed inside an outer step that was interrupted', async () => {
      const key = '/step:outer#0/step:inner#0';
      const { runStep } = createRun([{ key, epoch: 1, result: 'recorded' }]);
      expect(await runStep('outer', () => runStep('inner', () => 'new'))).toBe('recorded');
    });
  });

  describe('parallel steps', () => {
    test('keep separate scopes for their nested steps', async () => {
      const { runStep, committedRecords } = createRun();
      const runOuterStep = (name: string) =>
        runStep(name, () => waitForImmediate().then(() => runStep('inner', () => name)));
      await Promise.all([runOuterStep('a'), runOuterStep('b')]);
      expect(listKeys(committedRecords).sort()).toEqual([
        '/step:a#0',
        '/step:a#0/step:inner#0',
        '/step:b#0',
        '/step:b#0/step:inner#0',
      ]);
    });

    test('replay their own results when they start in a different order', async () => {
      const firstRun = createRun();
      await Promise.all(['a', 'b'].map((name) => firstRun.runStep(name, () => name)));
      const { runStep } = createRun(firstRun.committedRecords);
      const results = await Promise.all(['b', 'a'].map((name) => runStep(name, () => 'new')));
      expect(results).toEqual(['b', 'a']);
    });
  });

  describe('a failed step', () => {
    test('throws the original error', async () => {
      const error = new RangeError('Out of range');
      expect(await createRun().runFailingStep('a', error)).toBe(error);
    });

    test("has a provisional record with the error's primitive fields", async () => {
      const { runFailingStep, executor } = createRun();
      const fields = { code: 'E_RANGE', status: 416, retryable: true };
      await runFailingStep('a', Object.assign(new RangeError('Failed'), fields, { body: {} }));
      const error = { ...fields, name: 'RangeError', message: 'Failed' };
      expect(executor.provisionalRecords).toEqual([{ key: '/step:a#0', epoch: EPOCH, error }]);
    });

    test('is committed, with canExpire, before a step with another name starts', async () => {
      const { runFailingStep, runStep, committedRecords } = createRun();
      await runFailingStep('a');
      await runStep('b', () => 1);
      expect(committedRecords).toMatchObject([
        { key: '/step:a#0', canExpire: true },
        { key: '/step:b#0' },
      ]);
    });

    test('is committed permanently once, together with the next success of its name', async () => {
      const { runFailingStep, runStep, commitSteps } = createRun();
      await runFailingStep('a');
      await runFailingStep('a');
      await runStep('a', () => 1);
      await runStep('a', () => 2);
      const commits = commitSteps.mock.calls
        .map(([records]) => records)
        .filter(([record]) => !record.canExpire);
      expect(commits.map(listKeys)).toEqual([
        ['/step:a#0', '/step:a#1', '/step:a#2'],
        ['/step:a#3'],
      ]);
    });

    test('is replayed as a plain Error with the recorded fields', async () => {
      const error = { name: 'RangeError', message: 'Out of range', code: 'E_RANGE' };
      const thrown = await createRun([{ key: '/step:a#0', epoch: 1, error }]).runFailingStep('a');
      expect(thrown.constructor).toBe(Error);
      expect(thrown).toMatchObject(error);
    });
  });
});
