import { assertNormalFinish } from './finish-reason.js';

describe('assertNormalFinish', () => {
  test.each([
    { unified: 'stop', raw: undefined },
    { unified: 'tool-calls', raw: 'tool_use' },
    { unified: 'other', raw: 'eos' },
  ])('accepts %j', (finishReason) => {
    expect(() => assertNormalFinish(finishReason)).not.toThrow();
  });

  test.each([
    [undefined, 'cut short'],
    [{ unified: 'interrupted' }, 'cut short'],
    [{ unified: 'other' }, 'cut short'],
    [{ unified: 'added-by-a-later-sdk' }, 'cut short'],
    [{ unified: 'error', raw: 'schema_enforcement_failed' }, 'error (schema_enforcement_failed)'],
    [{ unified: 'other', raw: 'MALFORMED_FUNCTION_CALL' }, 'stopped with an error'],
    [{ unified: 'length', raw: 'max_tokens' }, 'maxOutputTokens'],
    [{ unified: 'other', raw: 'model_length' }, 'maxOutputTokens'],
    [{ unified: 'content-filter', raw: 'refusal' }, 'content filter'],
    [{ unified: 'other', raw: 'SAFETY' }, 'content filter'],
  ])('rejects %j', (finishReason, expectedMessage) => {
    expect(() => assertNormalFinish(finishReason)).toThrow(expectedMessage);
  });
});
