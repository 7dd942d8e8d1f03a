import { calculateUsage, estimateUsage } from './pricing.js';
import { buildPrompt } from './prompt.js';

const MODEL = { slug: 'model', files: ['image/png', 'application/pdf'] };

/** Builds the request with `buildPrompt`, so that file parts have the AI SDK's current shape. */
function calculateMessageUsage(files, usage, prices) {
  const prompt = buildPrompt(MODEL, '', [{ role: 'user', parts: [{ text: 'Read' }, ...files] }]);
  return calculateUsage({ prompt }, { usage, outputLength: 40 }, prices);
}

const createFile = (mediaType, base64Length) => ({ raw: 'A'.repeat(base64Length), mediaType });

describe('calculateUsage', () => {
  test.each([
    ['a PDF, in proportion to its size', 'application/pdf', 400_000, 10_000],
    ['a small image', 'image/png', 400, 1500],
    ['a large image', 'image/png', 400_000, 1500],
  ])('adds estimated input tokens for %s', (_, mediaType, base64Length, expectedTokens) => {
    const withFile = calculateMessageUsage([createFile(mediaType, base64Length)]);
    const addedTokens = withFile.inputTokens - calculateMessageUsage([]).inputTokens;
    // The file's placeholder in the serialized prompt adds up to two tokens.
    expect(addedTokens).toBeGreaterThanOrEqual(expectedTokens);
    expect(addedTokens).toBeLessThanOrEqual(expectedTokens + 2);
  });

  test('estimates output tokens from the length of the output', () => {
    expect(calculateMessageUsage([])).toMatchObject({ outputTokens: 10, cost: null });
  });

  test('prefers the reported counts and prices cached tokens separately', () => {
    const usage = { inputTokens: { total: 1000, cacheRead: 400 }, outputTokens: { total: 100 } };
    const prices = { input: 10, cachedInput: 1, output: 20 };
    expect(calculateMessageUsage([createFile('application/pdf', 400_000)], usage, prices)).toEqual({
      inputTokens: 1000,
      outputTokens: 100,
      cost: 0.0084,
    });
  });
});

describe('estimateUsage', () => {
  test.each([
    [undefined, 1000],
    [50, 50],
    [64_000, 64_000],
  ])('with maxOutputTokens %s assumes %d output tokens', (maxOutputTokens, outputTokens) => {
    expect(estimateUsage({ prompt: [], maxOutputTokens })).toMatchObject({ outputTokens });
  });
});
