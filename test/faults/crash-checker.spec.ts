import { findUncausedCrashes } from './crash-checker.js';
import { LEASE_MS } from './fault-injectors.js';

describe('findUncausedCrashes', () => {
  const crash = { taskId: 'task', lastActiveAt: 10_000, expiredAt: 10_000 + LEASE_MS };
  const fault = { startedAt: 10_100, endedAt: 10_200 };

  test('accepts a crash whose run went silent during a fault', () => {
    expect(findUncausedCrashes([crash], [fault])).toEqual([]);
  });

  test('rejects a crash whose run committed after the last fault', () => {
    expect(findUncausedCrashes([crash], [{ startedAt: 9000, endedAt: 9900 }])).toHaveLength(1);
  });

  test('rejects a crash whose run was still committing, even during a fault', () => {
    expect(findUncausedCrashes([{ ...crash, expiredAt: 10_150 }], [fault])).toHaveLength(1);
  });
});
