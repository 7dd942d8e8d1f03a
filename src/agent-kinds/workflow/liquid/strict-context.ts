import { Context, Drop, toValue } from 'liquidjs';

const LIST_KEY = /^(-?\d+|size|first|last)$/;

/** Restricts every property read, including those of Liquid's own tags and filters. */
export class StrictContext extends Context {
  /**
   * Reads only own properties of an object, for which Liquid would compute a missing `size`.
   *
   * @param source The expression to name in an error.
   * @throws Error if `target` is a list and `key` is not an index, `size`, `first` or `last`.
   */
  override readProperty(target: object, key: string | number | Drop, source = 'an expression') {
    const name = String(toValue(key));
    if (Array.isArray(target)) {
      if (!LIST_KEY.test(name))
        throw new Error(`${source} reads a named key from a list; select an item, as with [0]`);
    } else if (target && typeof target === 'object' && !(target instanceof Drop)) {
      return Object.hasOwn(target, name) ? (target as Record<string, unknown>)[name] : undefined;
    }
    return super.readProperty(target, key) as unknown;
  }

  /** Filters such as `where` read each item through a spawned context. */
  override spawn(scope?: object): Context {
    return Object.setPrototypeOf(super.spawn(scope), StrictContext.prototype) as Context;
  }
}
