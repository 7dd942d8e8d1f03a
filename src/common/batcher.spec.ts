import { Batcher } from './batcher.js';

describe('Batcher', () => {
  test('groups pending items into batches within maxItems and maxWeight', async () => {
    const batches = [];
    const sendBatch = async (items) => {
      batches.push(items);
      return items.map((item) => -item);
    };
    const limits = { maxItems: 3, maxWeight: 10, getWeight: (item) => item };
    const batcher = new Batcher(sendBatch, limits);
    const results = await Promise.all([1, 1, 1, 20, 2].map((item) => batcher.add(item)));
    expect(results).toEqual([-1, -1, -1, -20, -2]);
    expect(batches).toEqual([[1, 1, 1], [20], [2]]);
  });

  test('rejects only the invalid item of a failed batch', async () => {
    const sendBatch = async (items) => {
      if (items.includes('invalid')) throw new Error('Invalid item');
      return items;
    };
    const batcher = new Batcher(sendBatch, { maxItems: 10 });
    const results = await Promise.allSettled(
      ['a', 'invalid', 'b'].map((item) => batcher.add(item)),
    );
    expect(results.map((result) => result.value)).toEqual(['a', undefined, 'b']);
  });
});
