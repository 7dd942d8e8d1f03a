import { isObject } from '../common/is-object.js';

/**
 * Returns a deep copy of `value` with its keys and its strings replaced. Bytes are not copied.
 *
 * @param mapString Receives a string value and the key of the field that contains it.
 */
export function mapJsonStrings<T>(
  value: T,
  mapKey: (key: string) => string,
  mapString: (text: string, key: string) => unknown = mapKey,
): T {
  const mapValue = (item: unknown, key: string): unknown => {
    if (typeof item === 'string') return mapString(item, key);
    if (Array.isArray(item)) return item.map((element) => mapValue(element, key));
    if (!isObject(item) || item instanceof Uint8Array) return item;
    return Object.fromEntries(
      Object.entries(item).map(([name, field]) => [mapKey(name), mapValue(field, name)]),
    );
  };
  return mapValue(value, '') as T;
}
