import { jest } from '@jest/globals';
import * as fc from 'fast-check';
import type { SegmentPage } from './sql/read-segments.sql.js';
import type { LogSegment, TaskEvent } from './task-event.js';
import { TaskSubscription } from './task-subscription.js';

/** One segment of this size fills a subscription's buffer. */
const OVERFLOW_BYTES = 1024 * 1024 + 1;

/** Creates a subscription to an in-memory log, in which each event is its sequence number. */
function createFixture({ afterSeq = 0, isStale = false, pageSize = Infinity } = {}) {
  const log: LogSegment[] = [];
  const getHeadSeq = () => log.at(-1)?.seq ?? 0;
  const readPage = jest.fn(async (seq: number): Promise<SegmentPage> => ({
    segments: log.filter((segment) => segment.seq > seq).slice(0, pageSize),
    headSeq: getHeadSeq(),
  }));
  const onClose = jest.fn();
  const subscription = new TaskSubscription(afterSeq, isStale, readPage, onClose);

  /** Appends a segment to the log without notifying the subscription. */
  function commitSegment(eventCount = 1, bytes = 10): LogSegment {
    const events = createRange(getHeadSeq() + 1, eventCount) as unknown as TaskEvent[];
    const segment = { seq: getHeadSeq() + eventCount, events, bytes };
    log.push(segment);
    return segment;
  }

  return { subscription, readPage, onClose, commitSegment };
}

function createRange(start: number, length: number): number[] {
  return Array.from({ length }, (_, index) => start + index);
}

describe('TaskSubscription', () => {
  describe('ordering', () => {
    test('returns pushed events in order without reading the database', async () => {
      const { subscription, readPage, commitSegment } = createFixture();
      subscription.push(commitSegment(2));
      subscription.push(commitSegment(1));
      expect(await subscription.next()).toEqual([1, 2, 3]);
      expect(readPage).not.toHaveBeenCalled();
    });

    test('resolves a pending next when a segment is pushed', async () => {
      const { subscription, commitSegment } = createFixture();
      const pendingEvents = subscription.next();
      subscription.push(commitSegment());
      expect(await pendingEvents).toEqual([1]);
    });

    test('ignores a segment that is pushed twice', async () => {
      const { subscription, commitSegment } = createFixture();
      const segment = commitSegment(2);
      subscription.push(segment);
      subscription.push(segment);
      expect(await subscription.next()).toEqual([1, 2]);
    });

    test('skips the events of a segment that precede its cursor', async () => {
      const { subscription, commitSegment } = createFixture({ afterSeq: 2 });
      subscription.push(commitSegment(4));
      expect(await subscription.next()).toEqual([3, 4]);
    });
  });

  describe('reading from the database', () => {
    test('fills a gap before a pushed segment', async () => {
      const { subscription, commitSegment } = createFixture();
      commitSegment();
      subscription.push(commitSegment());
      expect(await subscription.next()).toEqual([1, 2]);
    });

    test('starts with a read if it was created stale', async () => {
      const { subscription, commitSegment } = createFixture({ isStale: true });
      commitSegment();
      expect(await subscription.next()).toEqual([1]);
    });

    test('resolves a pending next after markStale', async () => {
      const { subscription, commitSegment } = createFixture();
      const pendingEvents = subscription.next();
      commitSegment();
      subscription.markStale();
      expect(await pendingEvents).toEqual([1]);
    });

    test('reads one page for each next until it reaches the head', async () => {
      const { subscription, commitSegment } = createFixture({ isStale: true, pageSize: 1 });
      commitSegment();
      commitSegment();
      expect(await subscription.next()).toEqual([1]);
      expect(await subscription.next()).toEqual([2]);
    });

    test('reads again if it is marked stale during a read', async () => {
      const { subscription, commitSegment } = createFixture({ isStale: true });
      const pendingEvents = subscription.next();
      commitSegment();
      subscription.markStale();
      expect(await pendingEvents).toEqual([1]);
    });

    test('does not repeat an event that is pushed during a read', async () => {
      const { subscription, commitSegment } = createFixture({ isStale: true });
      const segment = commitSegment();
      const pendingEvents = subscription.next();
      subscription.push(segment);
      expect(await pendingEvents).toEqual([1]);
    });

    test('rejects next if the read fails', async () => {
      const { subscription, readPage } = createFixture({ isStale: true });
      readPage.mockRejectedValue(new Error('Read failed'));
      await expect(subscription.next()).rejects.toThrow('Read failed');
    });
  });

  describe('overflow', () => {
    test('drops segments while the buffer is full and reads them later', async () => {
      const { subscription, readPage, commitSegment } = createFixture();
      subscription.push(commitSegment(1, OVERFLOW_BYTES));
      subscription.push(commitSegment());
      expect(await subscription.next()).toEqual([1]);
      expect(await subscription.next()).toEqual([2]);
      expect(readPage.mock.calls).toEqual([[1]]);
    });

    test('buffers segments again after next has emptied the buffer', async () => {
      const { subscription, readPage, commitSegment } = createFixture();
      subscription.push(commitSegment(1, OVERFLOW_BYTES));
      await subscription.next();
      subscription.push(commitSegment());
      expect(await subscription.next()).toEqual([2]);
      expect(readPage).not.toHaveBeenCalled();
    });
  });

  describe('close', () => {
    test('resolves a pending next with undefined', async () => {
      const { subscription } = createFixture();
      const pendingEvents = subscription.next();
      subscription.close();
      expect(await pendingEvents).toBeUndefined();
    });

    test('still returns the buffered events', async () => {
      const { subscription, commitSegment } = createFixture();
      subscription.push(commitSegment());
      subscription.close();
      expect(await subscription.next()).toEqual([1]);
      expect(await subscription.next()).toBeUndefined();
    });

    test('calls onClose only once', () => {
      const { subscription, onClose } = createFixture();
      subscription.close();
      subscription.close();
      expect(onClose).toHaveBeenCalledTimes(1);
    });
  });

  describe('fail', () => {
    const error = new Error('Access revoked');

    test('rejects a pending next', async () => {
      const { subscription } = createFixture();
      const pendingEvents = subscription.next();
      subscription.fail(error);
      await expect(pendingEvents).rejects.toBe(error);
    });

    test('rejects next even if events are buffered', async () => {
      const { subscription, commitSegment } = createFixture();
      subscription.push(commitSegment());
      subscription.fail(error);
      await expect(subscription.next()).rejects.toBe(error);
    });

    test('calls onClose', () => {
      const { subscription, onClose } = createFixture();
      subscription.fail(error);
      expect(onClose).toHaveBeenCalledTimes(1);
    });
  });

  test('returns every event once and in order, however commits are announced', async () => {
    const commitsArbitrary = fc.array(
      fc.record({
        eventCount: fc.integer({ min: 1, max: 3 }),
        bytes: fc.constantFrom(10, OVERFLOW_BYTES),
        notification: fc.constantFrom('push', 'push-twice', 'mark-stale', 'lost'),
        microtaskCount: fc.nat(4),
      }),
      { minLength: 1, size: 'medium' },
    );
    const property = fc.asyncProperty(commitsArbitrary, async (commits) => {
      const { subscription, commitSegment } = createFixture({ pageSize: 2 });
      const totalEventCount = commits.reduce((sum, commit) => sum + commit.eventCount, 0);
      const receivedEvents: TaskEvent[] = [];

      async function consumeEvents(): Promise<void> {
        while (receivedEvents.length < totalEventCount) {
          receivedEvents.push(...(await subscription.next())!);
        }
      }

      const consuming = consumeEvents();
      for (const { eventCount, bytes, notification, microtaskCount } of commits) {
        const segment = commitSegment(eventCount, bytes);
        if (notification.startsWith('push')) subscription.push(segment);
        if (notification === 'push-twice') subscription.push(segment);
        if (notification === 'mark-stale') subscription.markStale();
        for (let index = 0; index < microtaskCount; index++) await Promise.resolve();
      }
      // Only the event bus's poll can recover the last notification.
      if (commits.at(-1)?.notification === 'lost') subscription.markStale();
      await consuming;
      expect(receivedEvents).toEqual(createRange(1, totalEventCount));
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
