import { setImmediate as waitForImmediate } from 'node:timers/promises';
import { ResultSequencer } from './result-sequencer.js';

/** @returns The names of `results`, a list of `[name, promise, position]`, in order of delivery. */
async function listDeliveries(...results) {
  const sequencer = new ResultSequencer();
  const names = [];
  await Promise.all(
    results.map(([name, promise, position]) =>
      sequencer
        .deliverResult(promise, position)
        .finally(() => names.push(name))
        .catch(() => {}),
    ),
  );
  return names;
}

describe('ResultSequencer', () => {
  test('delivers recorded results by position, and new ones after them', async () => {
    const names = await listDeliveries(
      ['new', Promise.resolve(), undefined],
      ['second', Promise.reject(new Error('Failed')), 7],
      ['first', waitForImmediate(), 3],
    );
    expect(names).toEqual(['first', 'second', 'new']);
  });

  test('delivers new results in the order in which they settle', async () => {
    const names = await listDeliveries(['slow', waitForImmediate()], ['fast', Promise.resolve()]);
    expect(names).toEqual(['fast', 'slow']);
  });
});
