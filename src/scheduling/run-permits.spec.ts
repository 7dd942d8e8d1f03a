import { jest } from '@jest/globals';
import * as fc from 'fast-check';
import { setImmediate as flushPromises } from 'node:timers/promises';
import { Semaphore } from '../common/semaphore.js';
import { type ConcurrencyPermit, RunPermits } from './run-permits.js';

/** Creates the permits of a run that holds the process's only slot. */
function createFixture({ hasConcurrencyLimit = true } = {}) {
  const slots = new Semaphore(1);
  slots.tryAcquire();
  const permit = {
    release: jest.fn<ConcurrencyPermit['release']>().mockResolvedValue(hasConcurrencyLimit),
    reacquire: jest.fn<ConcurrencyPermit['reacquire']>().mockResolvedValue(),
  };
  return { slots, permit, permits: new RunPermits(slots, permit) };
}

/** Starts a child call that releases the slot and is pending until `resolve` or `reject`. */
function startChildCall(permits: RunPermits) {
  const { promise, resolve, reject } = Promise.withResolvers<string | void>();
  const result = permits.releaseWhile(() => {
    permits.releaseSlot();
    return promise;
  });
  return { result, resolve, reject };
}

async function isPending(promise: Promise<unknown>): Promise<boolean> {
  return Promise.race([promise.then(() => false), flushPromises(true)]);
}

describe('RunPermits', () => {
  describe('releaseWhile', () => {
    test('returns the result of the call', async () => {
      const call = startChildCall(createFixture().permits);
      call.resolve('result');
      await expect(call.result).resolves.toBe('result');
    });

    test('releases the permit while the call is pending', async () => {
      const { permit, permits } = createFixture();
      startChildCall(permits);
      await flushPromises();
      expect(permit.release).toHaveBeenCalledTimes(1);
      expect(permit.reacquire).not.toHaveBeenCalled();
    });

    test('releases the permit once for concurrent calls', async () => {
      const { permit, permits } = createFixture();
      startChildCall(permits);
      startChildCall(permits);
      await flushPromises();
      expect(permit.release).toHaveBeenCalledTimes(1);
    });

    test('reacquires nothing while another call is pending', async () => {
      const { slots, permit, permits } = createFixture();
      const firstCall = startChildCall(permits);
      startChildCall(permits);
      await flushPromises();
      firstCall.resolve();
      await firstCall.result;
      expect(permit.reacquire).not.toHaveBeenCalled();
      expect(slots.isIdle).toBe(true);
    });

    test('waits for the permit before it acquires a slot', async () => {
      const { slots, permit, permits } = createFixture();
      const reacquisition = Promise.withResolvers<void>();
      permit.reacquire.mockReturnValue(reacquisition.promise);
      const call = startChildCall(permits);
      await flushPromises();
      call.resolve();
      expect(await isPending(call.result)).toBe(true);
      expect(slots.isIdle).toBe(true);

      reacquisition.resolve();
      await call.result;
      expect(slots.isIdle).toBe(false);
    });

    test('waits for a slot before it resolves', async () => {
      const { slots, permits } = createFixture();
      const call = startChildCall(permits);
      await slots.acquire();
      call.resolve();
      expect(await isPending(call.result)).toBe(true);
      slots.release();
      expect(await isPending(call.result)).toBe(false);
    });

    test('reacquires the permit and a slot if the call rejects', async () => {
      const { slots, permit, permits } = createFixture();
      const call = startChildCall(permits);
      await flushPromises();
      call.reject(new Error('Child failed'));
      await expect(call.result).rejects.toThrow('Child failed');
      expect(permit.reacquire).toHaveBeenCalledTimes(1);
      expect(slots.isIdle).toBe(false);
    });

    test('reacquires no permit if the agent has no concurrency limit', async () => {
      const { permit, permits } = createFixture({ hasConcurrencyLimit: false });
      const call = startChildCall(permits);
      await flushPromises();
      call.resolve();
      await call.result;
      expect(permit.reacquire).not.toHaveBeenCalled();
    });

    test('does not reacquire the permit before its release has finished', async () => {
      const { permit, permits } = createFixture();
      const release = Promise.withResolvers<boolean>();
      permit.release.mockReturnValue(release.promise);
      const call = startChildCall(permits);
      await flushPromises();
      call.resolve();
      await flushPromises();
      expect(permit.reacquire).not.toHaveBeenCalled();

      release.resolve(true);
      await call.result;
      expect(permit.reacquire).toHaveBeenCalledTimes(1);
    });

    test('cancels a pending reacquisition when another call starts', async () => {
      const { permit, permits } = createFixture();
      permit.reacquire.mockReturnValue(new Promise(() => {}));
      const call = startChildCall(permits);
      await flushPromises();
      call.resolve();
      await flushPromises();
      const [shouldStop] = permit.reacquire.mock.calls[0];
      expect(shouldStop()).toBe(false);
      startChildCall(permits);
      expect(shouldStop()).toBe(true);
    });
  });

  describe('transferSlot', () => {
    test('keeps the slot acquired for the child, even after close', () => {
      const { slots, permits } = createFixture();
      expect(permits.transferSlot()).toBe(true);
      permits.close();
      expect(slots.isIdle).toBe(false);
    });

    test('returns false if the slot was already transferred', () => {
      const { permits } = createFixture();
      permits.transferSlot();
      expect(permits.transferSlot()).toBe(false);
    });
  });

  describe('close', () => {
    test('releases the slot only once', () => {
      const { slots, permits } = createFixture();
      permits.close();
      permits.close();
      expect([slots.tryAcquire(), slots.tryAcquire()]).toEqual([true, false]);
    });

    test('prevents a pending call from reacquiring anything', async () => {
      const { slots, permit, permits } = createFixture();
      const call = startChildCall(permits);
      await flushPromises();
      permits.close();
      call.resolve();
      await call.result;
      expect(permit.reacquire).not.toHaveBeenCalled();
      expect(slots.isIdle).toBe(true);
    });

    test('releases a slot that is granted afterwards', async () => {
      const { slots, permits } = createFixture();
      const call = startChildCall(permits);
      await slots.acquire();
      call.resolve();
      await flushPromises();
      permits.close();
      slots.release();
      await call.result;
      expect(slots.isIdle).toBe(true);
    });
  });

  test('neither leaks nor duplicates a slot in any interleaving of calls and close', async () => {
    const actionsArbitrary = fc.array(
      fc.constantFrom('start', 'finish', 'microtask', 'macrotask', 'close'),
      { size: 'medium' },
    );
    const property = fc.asyncProperty(actionsArbitrary, async (actions) => {
      const { slots, permits } = createFixture();
      const calls: ReturnType<typeof startChildCall>[] = [];
      let finishedCount = 0;
      for (const action of actions) {
        if (action === 'start') calls.push(startChildCall(permits));
        if (action === 'finish' && finishedCount < calls.length) calls[finishedCount++].resolve();
        if (action === 'microtask') await Promise.resolve();
        if (action === 'macrotask') await flushPromises();
        if (action === 'close') permits.close();
      }
      for (const call of calls) call.resolve();
      await Promise.all(calls.map((call) => call.result));
      expect(slots.isIdle).toBe(actions.includes('close'));
      permits.close();
      expect(slots.isIdle).toBe(true);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
