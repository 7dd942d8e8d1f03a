/**
 * JSON that keeps integers exact. An integer that a double would change is parsed as a `bigint`,
 * and a `bigint` is serialized as a JSON number. This file also runs in the console.
 */

/** Converting digits to a `bigint` takes more than linear time. */
const MAX_INTEGER_LENGTH = 1000;

/** This many significant digits identify any double. */
const DOUBLE_DIGIT_COUNT = 17;

/**
 * Matches any text with a number that has 16 or more digits before its point or its exponent, or a
 * three-digit exponent, and a few others.
 */
const MAY_HAVE_LARGE_NUMBER =
  /(?:^|[\s:,[])-?(?:\d{16}|[\d.]+[eE]\+?(?:\d{3}|(?<=[\d.]{16}[eE]\+?)\d))/;
const INTEGER = /^-?\d+$/;
const DECIMAL = /^[-+]?(\d*)\.?(\d*)(?:[eE]([-+]?\d+))?$/;

const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => object };

// On the prototype, so that libraries which serialize Baton's values keep them exact too.
Object.defineProperty(BigInt.prototype, 'toJSON', {
  configurable: true,
  writable: true,
  value(this: bigint) {
    return rawJSON(this.toString());
  },
});

/**
 * Like `JSON.parse`, but returns a `bigint` for an integer that would not be serialized back to
 * the same digits. Use it for all JSON that holds a user's values.
 *
 * @throws RangeError, naming the field, for a number that cannot be represented.
 */
export function parseJson(text: string): unknown {
  return MAY_HAVE_LARGE_NUMBER.test(text) ? JSON.parse(text, reviveNumber) : JSON.parse(text);
}

function reviveNumber(key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === 'number' ? restoreNumber(value, context?.source ?? '', key) : value;
}

/**
 * Returns `value`, or a `bigint` if `value` is beyond 2^53 and has lost digits of `source`.
 *
 * @param value The double that is nearest to `source`.
 * @throws RangeError, naming `field`, if neither can represent `source`.
 */
export function restoreNumber(value: number, source: string, field: string): number | bigint {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  const createError = (problem: string) =>
    new RangeError(`the number in the field ${JSON.stringify(field.slice(0, 100))} ${problem}`);
  const isInteger = INTEGER.test(source);
  if (source.length > MAX_INTEGER_LENGTH || (!isInteger && !Number.isFinite(value))) {
    throw createError('is too large');
  }
  if (isInteger) return String(value) === source ? value : BigInt(source);

  const [isDecimal, whole = '', fraction = '', exponent] = DECIMAL.exec(source) ?? [];
  if (!isDecimal) return value;
  const paddedDigits = (whole + fraction).replace(/^0+/, '');
  const digits = paddedDigits.replace(/0+$/, '');
  if (digits === formatDigits(value)) return value;
  // Some serializers print every double with 17 digits, such as 5.9700000000000003e24.
  const mayBeDouble = exponent !== undefined && digits.length <= DOUBLE_DIGIT_COUNT;
  if (mayBeDouble && digits === formatDigits(value, digits.length - 1)) return value;
  const integerLength = paddedDigits.length - fraction.length + Number(exponent ?? 0);
  if (digits.length > integerLength) {
    throw createError('is beyond 2^53 and has a fraction, so it would be rounded');
  }
  return BigInt((value < 0 ? '-' : '') + digits.padEnd(integerLength, '0'));
}

/** Returns the significant digits of `value`: by default, as many as its JSON has. */
function formatDigits(value: number, fractionLength?: number): string {
  return value.toExponential(fractionLength).replace(/e.*|\D/g, '');
}
