import type { ModelUtterance } from './generation.js';

type JsonValue =
  string | number | boolean | null | undefined | JsonValue[] | { [key: string]: JsonValue };

type Method = (...args: never[]) => unknown;

/** Values whose data JSON would lose. Returning one from a step fails the task. */
type Unserializable =
  | ReadonlyMap<unknown, unknown>
  | ReadonlySet<unknown>
  | ArrayBufferLike
  | ArrayBufferView
  | RegExp
  | Method
  | symbol;

/**
 * The type of a value after it has been stored as JSON, as a step's result is.
 *
 * - A value with a `toJSON` method becomes what that returns, so a `Date` becomes a string.
 * - A class instance becomes a plain object without its methods.
 * - A `bigint` becomes a number if a number holds it exactly.
 */
export type Serialized<T> = unknown extends T
  ? T
  : T extends JsonValue | ModelUtterance | void
    ? T
    : SerializedOther<T>;

type SerializedOther<T> = T extends bigint
  ? number | bigint
  : T extends { toJSON(): infer Json }
    ? Serialized<Json>
    : T extends Unserializable
      ? never
      : T extends readonly [unknown, ...unknown[]]
        ? { [Index in keyof T]: Serialized<T[Index]> }
        : T extends readonly (infer Item)[]
          ? Serialized<Item>[]
          : { [Key in keyof T as T[Key] extends Method ? never : Key]: Serialized<T[Key]> };
