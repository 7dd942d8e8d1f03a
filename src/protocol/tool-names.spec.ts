import * as fc from 'fast-check';
import { buildToolName } from './tool-names.js';

describe('buildToolName', () => {
  test('joins an owner and an id that need no escaping', () => {
    expect(buildToolName('echo')).toBe('echo');
    expect(buildToolName('travel', 'plan-trip')).toBe('travel__plan-trip');
  });

  test('sanitizes any other id and appends a digest', () => {
    expect(buildToolName('travel', 'réserver un hôtel')).toMatch(
      /^travel__reserver_un_hotel_\w{10}$/,
    );
  });

  test('returns a valid and distinct name for each distinct owner and id', () => {
    const ownerArbitrary = fc
      .stringMatching(/^a[ab_]{0,3}$/)
      .chain((owner) => fc.constantFrom(owner, owner.padStart(64, 'a')));
    const idArbitrary = fc.oneof(
      fc.constant(undefined),
      fc.stringMatching(/^[ab_ .]{1,3}$/),
      fc.string({ unit: 'binary', minLength: 1 }).map((suffix) => 'x'.repeat(60) + suffix),
    );
    const pairsArbitrary = fc.uniqueArray(fc.tuple(ownerArbitrary, idArbitrary), {
      selector: JSON.stringify,
      minLength: 100,
      maxLength: 200,
    });
    fc.assert(
      fc.property(pairsArbitrary, (pairs) => {
        const names = pairs.map((pair) => buildToolName(...pair));
        expect(new Set(names).size).toBe(pairs.length);
        expect(names.filter((name) => !/^[\w-]{1,64}$/.test(name))).toEqual([]);
      }),
      { seed: 1, numRuns: 50 },
    );
  });
});
