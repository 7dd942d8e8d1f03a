/** An exact number with the value `sign * 0.<digits> * 10 ** exponent`. */
export interface Decimal {
  sign: number;
  /** Has no leading zero. */
  digits: string;
  exponent: number;
}

const PLAIN_DECIMAL = /^\s*[+-]?\d+(\.\d+)?\s*$/;
/** Bounds the cost of comparing one string with each item of a list. */
const MAX_STRING_LENGTH = 1000;

export function isNumber(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

/** @returns `undefined` unless `value` is a number or a string such as `-12.50`. */
export function parseDecimal(value: unknown): Decimal | undefined {
  const isPlainDecimal =
    typeof value === 'string' && value.length <= MAX_STRING_LENGTH && PLAIN_DECIMAL.test(value);
  if (!isPlainDecimal && !isNumber(value)) return undefined;
  const [, minus, integer, fraction = '', power = 0] =
    /(-?)(\d+)(?:\.(\d+))?(?:e(.+))?/.exec(String(value)) ?? [];
  if (integer === undefined) return undefined;
  const digits = (integer + fraction).replace(/^0+/, '');
  if (digits === '') return { sign: 0, digits, exponent: 0 };
  const exponent = digits.length - fraction.length + Number(power);
  return { sign: minus ? -1 : 1, digits, exponent };
}

/** @returns A negative number if `left` is less than `right`, and 0 if they are equal. */
export function compareDecimals(left: Decimal, right: Decimal): number {
  if (left.sign !== right.sign) return left.sign - right.sign;
  if (left.exponent !== right.exponent) return left.sign * (left.exponent - right.exponent);
  const leftDigits = left.digits.padEnd(right.digits.length, '0');
  const rightDigits = right.digits.padEnd(left.digits.length, '0');
  if (leftDigits === rightDigits) return 0;
  return leftDigits < rightDigits ? -left.sign : left.sign;
}

export function areEqualDecimals(left: unknown, right: unknown): boolean {
  const [leftDecimal, rightDecimal] = [left, right].map(parseDecimal);
  return !!leftDecimal && !!rightDecimal && compareDecimals(leftDecimal, rightDecimal) === 0;
}
