/** JSON values that `JSON.parse` or a copy by assignment would change. */

export const LARGE_INTEGER = '9100000000000000123';

export const LARGE_INTEGER_JSON = `{"order":{"ids":[${LARGE_INTEGER},-${LARGE_INTEGER}]}}`;

export const PROTO_KEY_JSON = '{"__proto__":{"a":1},"nested":{"__proto__":"b"}}';

/** Its strings resemble the other values, and must stay strings. */
const LOOKALIKE_JSON = String.raw`{"a":"\\","b":" ${LARGE_INTEGER} \"__proto__\": ${LARGE_INTEGER}"}`;

/** `[title, json]` rows for `test.each`. */
export const EXACT_JSON_CASES = [
  ['an integer beyond 2^53', LARGE_INTEGER_JSON],
  ['a __proto__ key', PROTO_KEY_JSON],
  ['a string of digits', LOOKALIKE_JSON],
];

/** Returns a value that `JSON.stringify` serializes as `json`. */
export function parseVerbatim(json) {
  return JSON.parse(json, (_, value, { source }) =>
    typeof value === 'number' ? JSON.rawJSON(source) : value,
  );
}

/** Stands for `__proto__` until after the SDK's protobuf encoder, which would drop that key. */
export const PROTO_KEY_PLACEHOLDER = '__other__';

/** Replaces each `PROTO_KEY_PLACEHOLDER` in an encoded protobuf message. */
export function insertProtoKey(bytes) {
  const text = bytes.toString('latin1').replaceAll(PROTO_KEY_PLACEHOLDER, '__proto__');
  return Buffer.from(text, 'latin1');
}
