import { jest } from '@jest/globals';
import { setImmediate as waitForImmediate } from 'node:timers/promises';
import { UnavailableError } from '../common/errors.js';
import { State } from '../protocol/states.js';
import type { OutputBatch } from '../tasks/sql/append-output.sql.js';
import { RunWriteBuffer } from './run-write-buffer.js';

const KIB = 1024;
const TASK = { id: 'task', epoch: 3, seq: 1, bytes: 100 };
const OUTAGE_ERROR = new UnavailableError('database-unavailable', 'The database is unavailable.');

function createBuffer(limits = {}) {
  const appendBatch = jest.fn(async (batch: OutputBatch) => Boolean(batch));
  const onLeaseLost = jest.fn(() => buffer.abandon());
  const buffer = new RunWriteBuffer(
    TASK,
    { BATON_MAX_TASK_BYTES: Infinity, BATON_MAX_BUFFER_BYTES: Infinity, ...limits },
    appendBatch,
    onLeaseLost,
  );
  const listBatches = () => appendBatch.mock.calls.map(([batch]) => batch);
  const listEventCounts = () => listBatches().map((batch) => JSON.parse(batch.events).length);
  return { buffer, appendBatch, onLeaseLost, listBatches, listEventCounts };
}

function createChunkEntry(textLength = 1) {
  const artifact = { artifactId: 'a', parts: [{ text: 'x'.repeat(textLength) }] };
  return { events: [{ type: 'chunk', artifact }] };
}

const createStatusEntry = (state: State, fields = {}) => ({
  events: [{ type: 'status', state, at: '2026-01-01T00:00:00.000Z', ...fields }],
});

/** The size of an entry with one event: its JSON and a separator. */
const getEntryBytes = ({ events }) => Buffer.byteLength(JSON.stringify(events[0])) + 1;

describe('RunWriteBuffer', () => {
  describe('batching', () => {
    test('commits the entries of one event loop iteration as one batch', async () => {
      const { buffer, listBatches } = createBuffer();
      const { events } = createChunkEntry();
      const steps = [{ key: '/step:a#0', epoch: 3, result: 1 }];
      buffer.add({ events });
      buffer.add({ steps });
      await buffer.flush();
      expect(listBatches()).toMatchObject([
        { taskId: 'task', epoch: 3, events: JSON.stringify(events), steps: JSON.stringify(steps) },
      ]);
    });

    test('collects the entries that are added during a commit in the next batch', async () => {
      const { buffer, appendBatch, listEventCounts } = createBuffer();
      const commit = Promise.withResolvers<boolean>();
      appendBatch.mockReturnValueOnce(commit.promise);
      for (let index = 0; index < 3; index++) {
        buffer.add(createChunkEntry());
        await waitForImmediate();
      }
      commit.resolve(true);
      await buffer.flush();
      expect(listEventCounts()).toEqual([1, 2]);
    });

    test('starts a new batch for an entry that would exceed 256 KiB', async () => {
      const { buffer, listEventCounts } = createBuffer();
      for (let index = 0; index < 3; index++) buffer.add(createChunkEntry(100 * KIB));
      await buffer.flush();
      expect(listEventCounts()).toEqual([2, 1]);
    });

    test('does not split an entry that is larger than a batch', async () => {
      const { buffer, listEventCounts } = createBuffer();
      const { events } = createChunkEntry(200 * KIB);
      buffer.add({ events: [...events, ...events] });
      await buffer.flush();
      expect(listEventCounts()).toEqual([2]);
    });

    test('serializes an entry when it is added', async () => {
      const { buffer, listBatches } = createBuffer();
      const entry = createChunkEntry();
      const expected = JSON.stringify(entry.events);
      buffer.add(entry);
      entry.events[0].artifact.parts.length = 0;
      await buffer.flush();
      expect(listBatches()[0].events).toBe(expected);
    });

    test('advances seq and bytes only after the commit', async () => {
      const { buffer } = createBuffer();
      const entry = createChunkEntry();
      buffer.add(entry);
      expect([buffer.seq, buffer.bytes]).toEqual([1, 100]);
      await buffer.flush();
      expect([buffer.seq, buffer.bytes]).toEqual([2, 100 + getEntryBytes(entry)]);
    });

    test('passes the last status and the lease release with the batch', async () => {
      const { buffer, listBatches } = createBuffer();
      buffer.add(createStatusEntry(State.working));
      buffer.add({ ...createStatusEntry(State.completed), releasesLease: true });
      await buffer.flush();
      expect(listBatches()).toMatchObject([
        { status: { state: State.completed }, releasesLease: true },
      ]);
    });

    test.each([
      ['a status', {}, true],
      ['a direct reply', { direct: true }, false],
    ])('sets makesVisible for %s', async (_, fields, expected) => {
      const { buffer, listBatches } = createBuffer();
      buffer.add(createStatusEntry(State.completed, fields));
      await buffer.flush();
      expect(listBatches()[0].makesVisible).toBe(expected);
    });
  });

  describe('limits', () => {
    test('accepts entries up to exactly BATON_MAX_TASK_BYTES', () => {
      const entry = createChunkEntry();
      const { buffer } = createBuffer({ BATON_MAX_TASK_BYTES: 100 + 2 * getEntryBytes(entry) });
      buffer.add(entry);
      buffer.add(entry);
      expect(() => buffer.add(entry)).toThrow('BATON_MAX_TASK_BYTES');
    });

    test('throws only while more than BATON_MAX_BUFFER_BYTES is uncommitted', async () => {
      const { buffer } = createBuffer({ BATON_MAX_BUFFER_BYTES: KIB });
      buffer.add(createChunkEntry(2 * KIB));
      expect(() => buffer.add(createChunkEntry())).toThrow('BATON_MAX_BUFFER_BYTES');
      await buffer.flush();
      expect(() => buffer.add(createChunkEntry())).not.toThrow();
    });

    test('accepts an entry over the limits if enforcesLimits is false', async () => {
      const { buffer, listEventCounts } = createBuffer({ BATON_MAX_TASK_BYTES: 0 });
      buffer.add(createStatusEntry(State.failed), false);
      await buffer.flush();
      expect(listEventCounts()).toEqual([1]);
    });

    test('buffers no part of an entry that is not serializable', async () => {
      const { buffer, appendBatch } = createBuffer();
      const steps = [{ key: '/step:a#0', epoch: 3, result: 1n }];
      expect(() => buffer.add({ ...createChunkEntry(), steps })).toThrow('BigInt');
      await buffer.flush();
      expect(appendBatch).not.toHaveBeenCalled();
    });
  });

  describe('backpressure', () => {
    test('does not apply below 512 KiB', () => {
      const { buffer } = createBuffer();
      buffer.add(createChunkEntry(511 * KIB));
      expect(buffer.getBackpressure()).toBeUndefined();
    });

    test('applies above 512 KiB until the oldest batch is committed', async () => {
      const { buffer, appendBatch } = createBuffer();
      appendBatch.mockResolvedValueOnce(true).mockReturnValueOnce(new Promise(() => {}));
      buffer.add(createChunkEntry(300 * KIB));
      buffer.add(createChunkEntry(300 * KIB));
      await buffer.getBackpressure();
      expect(buffer.seq).toBe(2);
    });
  });

  describe('database outage', () => {
    test('retries a batch unchanged, without the entries added since', async () => {
      const { buffer, appendBatch, listBatches } = createBuffer();
      appendBatch.mockRejectedValueOnce(OUTAGE_ERROR);
      buffer.add(createChunkEntry());
      await waitForImmediate();
      const firstAttempt = { ...listBatches()[0] };
      buffer.add(createChunkEntry());
      await buffer.flush();
      expect(listBatches()).toMatchObject([firstAttempt, firstAttempt, { seq: 3 }]);
    });

    test('stops retrying once the buffer is abandoned', async () => {
      const { buffer, appendBatch, onLeaseLost } = createBuffer();
      appendBatch.mockRejectedValue(OUTAGE_ERROR);
      buffer.add(createChunkEntry());
      await waitForImmediate();
      buffer.abandon();
      await new Promise((resolve) => onLeaseLost.mockImplementation(resolve));
      expect(appendBatch).toHaveBeenCalledTimes(1);
    });
  });

  describe('lost lease', () => {
    test('is reported without an error if a batch is fenced', async () => {
      const { buffer, appendBatch, onLeaseLost } = createBuffer();
      appendBatch.mockResolvedValue(false);
      buffer.add(createChunkEntry());
      await buffer.flush();
      expect(onLeaseLost.mock.calls).toEqual([[]]);
    });

    test('is reported with the error if a commit fails permanently', async () => {
      const { buffer, appendBatch, onLeaseLost } = createBuffer();
      const error = new Error('Constraint violation');
      appendBatch.mockRejectedValue(error);
      buffer.add(createChunkEntry());
      await buffer.flush();
      expect(onLeaseLost.mock.calls).toEqual([[error]]);
    });

    test('discards the batches after the fenced one', async () => {
      const { buffer, appendBatch } = createBuffer();
      appendBatch.mockResolvedValueOnce(false);
      buffer.add(createChunkEntry(200 * KIB));
      buffer.add(createChunkEntry(200 * KIB));
      await buffer.flush();
      expect(appendBatch).toHaveBeenCalledTimes(1);
    });

    test('resolves a flush without waiting for the commit in flight', async () => {
      const { buffer, appendBatch } = createBuffer();
      appendBatch.mockReturnValue(new Promise(() => {}));
      buffer.add(createChunkEntry());
      await waitForImmediate();
      const flush = buffer.flush();
      buffer.abandon();
      await expect(flush).resolves.toBeUndefined();
    });

    test('ignores the entries that are added afterwards', async () => {
      const { buffer, appendBatch } = createBuffer();
      buffer.abandon();
      buffer.add(createChunkEntry());
      await waitForImmediate();
      expect(appendBatch).not.toHaveBeenCalled();
    });
  });
});
