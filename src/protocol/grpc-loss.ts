/**
 * Finds the values that gRPC would change. A protobuf `Struct` holds every number as a double, and
 * the A2A SDK's codec drops a `__proto__` key.
 */
import { z } from 'zod';

/** From here on, JSON has an exponent, so the number is not mistaken for an exact integer. */
const MIN_EXPONENTIAL_NUMBER = 1e21;

/** The encoding of a `Struct` entry, from the tag of its key to the tag of its value. */
const ENCODED_PROTO_KEY = Buffer.from('\x0a\x09__proto__\x12');

const INTEGER_LOSS = 'is an integer beyond 2^53, which gRPC cannot carry exactly';
const PROTO_KEY_LOSS = 'is a key that the gRPC binding cannot carry';
const ADVICE = 'Use JSON-RPC or HTTP+JSON.';

interface Loss {
  path: PropertyKey[];
  reason: string;
}

/**
 * Applies to both directions: a large double that was received may have been rounded by its sender.
 *
 * @param value An A2A object in its JSON wire format.
 * @returns A message that names the first such field, or `undefined` if there is none.
 */
export function describeGrpcLoss(value: unknown): string | undefined {
  const loss = findLoss(value);
  return loss && `${z.core.toDotPath(loss.path)} ${loss.reason}. ${ADVICE}`;
}

/** Wraps a protobuf decoder, which would drop a `__proto__` key, so that it throws instead. */
export function rejectProtoKey<T>(decode: (bytes: Buffer) => T): (bytes: Buffer) => T {
  return (bytes) => {
    if (bytes.includes(ENCODED_PROTO_KEY))
      throw new Error(`__proto__ ${PROTO_KEY_LOSS}. ${ADVICE}`);
    return decode(bytes);
  };
}

function findLoss(value: unknown): Loss | undefined {
  if (isUnsafeInteger(value)) return { path: [], reason: INTEGER_LOSS };
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const loss = key === '__proto__' ? { path: [], reason: PROTO_KEY_LOSS } : findLoss(item);
    if (loss) return { ...loss, path: [key, ...loss.path] };
  }
  return undefined;
}

function isUnsafeInteger(value: unknown): boolean {
  if (typeof value !== 'number') return typeof value === 'bigint';
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < MIN_EXPONENTIAL_NUMBER;
}
