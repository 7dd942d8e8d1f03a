import { jest } from '@jest/globals';
import { setImmediate as waitForImmediate } from 'node:timers/promises';
import {
  buildArtifactIdKey,
  buildChildQuestionKey,
  buildMemoKey,
  buildStartErrorKey,
  buildTurnSuffix,
} from './journal-keys.js';
import { Journal } from './journal.js';

const createPendingPromise = () => new Promise<never>(() => {});

/** Lets pending promise callbacks run, and then the check that they schedule. */
async function waitForBlockedCheck() {
  await waitForImmediate();
  await waitForImmediate();
}

// These strings are stored. A failure here means that unfinished tasks would repeat their steps.
describe('journal keys', () => {
  test.each([
    ['step', 'plan', '/step:plan#0'],
    ['ask', undefined, '/ask:#0'],
    ['artifact', 'report', '/artifact:report#0'],
    ['call', 'hotel ', '/call:hotel #0'],
    ['step', 'a/b', '/step:a%2Fb#0'],
    ['step', 'a%2Fb', '/step:a%252Fb#0'],
    ['step', 7, '/step:7#0'],
  ])('the first %s named %j has the key %j', (kind, name, expected) => {
    expect(new Journal([]).currentScope.allocateKey(kind, name)).toBe(expected);
  });

  test.each([
    [buildMemoKey('cursor'), 'memo:cursor'],
    [buildArtifactIdKey('/artifact:report#0'), '/artifact:report#0/id'],
    [buildStartErrorKey('/call:hotel #0'), '/call:hotel #0/refusal'],
    [buildChildQuestionKey('/call:hotel #0', 3), '/call:hotel #0/ask:#3'],
    [buildTurnSuffix(0), ''],
    [buildTurnSuffix(2), ' in turn 2'],
  ])('the derived string %j is %j', (actual, expected) => {
    expect(actual).toBe(expected);
  });

  test('each name has its own counter', () => {
    const scope = new Journal([]).currentScope;
    const keys = ['a', 'b', 'a'].map((name) => scope.allocateKey('step', name));
    expect(keys).toEqual(['/step:a#0', '/step:b#0', '/step:a#1']);
  });

  test("a nested key starts with its scope's key and has a new counter", async () => {
    const journal = new Journal([]);
    journal.currentScope.allocateKey('ask');
    const key = await journal.runInScope('/step:plan#1', async () => {
      await waitForImmediate();
      return journal.currentScope.allocateKey('ask');
    });
    expect(key).toBe('/step:plan#1/ask:#0');
  });

  test("a child task's journal ignores the scope of its parent's", async () => {
    const key = await new Journal([]).runInScope('/call:hotel #0', async () =>
      new Journal([]).currentScope.allocateKey('step', 'book'),
    );
    expect(key).toBe('/step:book#0');
  });
});

describe('Journal', () => {
  describe('replay', () => {
    const nestedQuestion = { key: '/step:a#0/ask:#0', epoch: 1, answeredInTurn: 1 };

    test('returns the last record of a key', () => {
      const journal = new Journal([
        { key: 'memo:cursor', epoch: 1, result: 1 },
        { key: 'memo:cursor', epoch: 2, result: 2 },
      ]);
      expect(journal.replayRecord('memo:cursor')).toMatchObject({ result: 2 });
    });

    test('is not active if no earlier run reached a question', () => {
      expect(new Journal([{ key: '/step:a#0', epoch: 1, result: 1 }]).isReplaying).toBe(false);
    });

    test('lasts until answered and deferred questions have all been reached', () => {
      const journal = new Journal([
        { key: '/ask:#0', epoch: 1, answeredInTurn: 1 },
        { key: '/ask:#1', epoch: 1, deferred: true },
      ]);
      journal.replayRecord('/ask:#0');
      expect(journal.isReplaying).toBe(true);
      journal.replayRecord('/ask:#1');
      expect(journal.isReplaying).toBe(false);
    });

    test('skips the questions inside a recorded step', () => {
      const journal = new Journal([nestedQuestion, { key: '/step:a#0', epoch: 2, result: 1 }]);
      journal.replayRecord('/step:a#0');
      expect(journal.isReplaying).toBe(false);
    });

    test.each([
      ['/step:a#0', true],
      ['/step:b#0', false],
    ])('applies only to scopes that contain a question: %s is %s', async (key, expected) => {
      const journal = new Journal([nestedQuestion]);
      expect(await journal.runInScope(key, async () => journal.isReplaying)).toBe(expected);
    });

    test('identifies the turns that started with an answer', () => {
      const journal = new Journal([nestedQuestion]);
      expect([1, 2].map((turnIndex) => journal.isAnswerTurn(turnIndex))).toEqual([true, false]);
    });
  });

  describe('isChunkRetained', () => {
    test.each([
      ['a recorded step', { step: '/step:a#0', epoch: 2 }, true],
      ['a scope inside a recorded step', { step: '/step:a#0/artifact:b#0', epoch: 2 }, true],
      ['an interrupted execution of a recorded step', { step: '/step:a#0', epoch: 1 }, false],
      ['an unrecorded step', { step: '/step:b#0', epoch: 2 }, false],
      ['the top level', undefined, false],
    ])('for a chunk from %s', (_, by, expected) => {
      const journal = new Journal([{ key: '/step:a#0', epoch: 2, result: 1 }]);
      expect(journal.isChunkRetained({ type: 'chunk', by })).toBe(expected);
    });
  });

  describe('suspension', () => {
    let journal: Journal;
    let suspendTask: jest.Mock;

    beforeEach(() => {
      journal = new Journal([]);
      suspendTask = jest.fn();
    });

    test('uses the first of several questions', async () => {
      const suspendForSecond = jest.fn();
      journal.registerQuestion('/ask:#0', suspendTask);
      journal.registerQuestion('/ask:#1', suspendForSecond);
      await waitForBlockedCheck();
      expect(suspendTask).toHaveBeenCalledTimes(1);
      expect(suspendForSecond).not.toHaveBeenCalled();
    });

    test('waits for a parallel step to settle', async () => {
      const step = Promise.withResolvers<void>();
      void journal.runInScope('/step:a#0', () => step.promise);
      journal.registerQuestion('/ask:#0', suspendTask);
      await waitForBlockedCheck();
      expect(suspendTask).not.toHaveBeenCalled();
      step.resolve();
      await waitForBlockedCheck();
      expect(suspendTask).toHaveBeenCalledTimes(1);
    });

    test('does not happen between two consecutive steps', async () => {
      void journal
        .runInScope('/step:a#0', async () => {})
        .then(() => journal.runInScope('/step:b#0', createPendingPromise));
      journal.registerQuestion('/ask:#0', suspendTask);
      await waitForBlockedCheck();
      expect(suspendTask).not.toHaveBeenCalled();
    });

    test('does not wait for the step that contains the question', async () => {
      void journal.runInScope('/step:a#0', createPendingPromise);
      journal.registerQuestion('/step:a#0/ask:#0', suspendTask);
      await waitForBlockedCheck();
      expect(suspendTask).toHaveBeenCalledTimes(1);
    });

    test('does not happen while a call waits for its child task', async () => {
      journal.registerChildWait('/call:hotel #0');
      journal.registerQuestion('/ask:#0', suspendTask);
      await waitForBlockedCheck();
      expect(suspendTask).not.toHaveBeenCalled();
    });
  });

  describe('idle listener', () => {
    const callKey = '/call:hotel #0';
    let journal: Journal;
    let listener: jest.Mock;

    beforeEach(() => {
      journal = new Journal([]);
      listener = jest.fn();
      journal.setIdleListener(listener);
    });

    test('is called when the run only waits for a child task', async () => {
      void journal.runInScope(callKey, createPendingPromise);
      journal.registerChildWait(callKey);
      await waitForBlockedCheck();
      expect(listener).toHaveBeenCalledTimes(1);
    });

    test('is not called while a parallel step is running', async () => {
      void journal.runInScope('/step:a#0', createPendingPromise);
      journal.registerChildWait(callKey);
      await waitForBlockedCheck();
      expect(listener).not.toHaveBeenCalled();
    });

    test('is not called after the wait has ended', async () => {
      const unregisterWait = journal.registerChildWait(callKey);
      unregisterWait();
      await waitForBlockedCheck();
      expect(listener).not.toHaveBeenCalled();
    });
  });
});
