import { createFatalError } from '../agent-kinds/fatal-error.js';
import { RetryableError } from '../sdk/errors.js';
import { getErrorAction } from './error-policy.js';

const POLICY = { attempts: 3, backoffMs: 1000 };

describe('getErrorAction', () => {
  test.each([[new Error('Failed')], ['Failed'], [null], [{ retryable: 'true' }]])(
    'fails the task for %p',
    (error) => {
      expect(getErrorAction(error, 0, POLICY).kind).toBe('fail');
    },
  );

  test.each([
    [0, 1000],
    [1, 2000],
  ])('retries a retryable error after %d failures in %d ms', (failedAttemptCount, delayMs) => {
    const action = getErrorAction(new RetryableError('Busy'), failedAttemptCount, POLICY);
    expect(action).toEqual({ kind: 'retry', reason: 'Busy', delayMs });
  });

  test('limits the backoff to 24 hours', () => {
    const action = getErrorAction(new RetryableError('Busy'), 50, { ...POLICY, attempts: 100 });
    expect(action).toMatchObject({ delayMs: 86_400_000 });
  });

  test('fails the task for a retryable error in the last attempt', () => {
    const action = getErrorAction(new RetryableError('Busy'), 2, POLICY);
    expect(action).toEqual({ kind: 'fail', reason: 'Busy' });
  });

  test('marks the failure for a fatal error, even if it is retryable', () => {
    const error = Object.assign(createFatalError('Too deep'), { retryable: true });
    const expected = { kind: 'fail', reason: 'Too deep', metadata: { batonFatal: true } };
    expect(getErrorAction(error, 0, POLICY)).toEqual(expected);
  });
});
