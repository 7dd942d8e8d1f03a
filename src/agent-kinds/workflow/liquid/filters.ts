import { type Context, type Liquid, toValue, toValueSync } from 'liquidjs';
import { calculate, isDecimalOperation } from './decimal-arithmetic.js';
import { isNumber } from './decimal.js';
import { parseIsoDate } from './iso-date.js';
import {
  abbreviate,
  createOperand,
  createTypeError,
  isEmptyField,
  isMissing,
  listItems,
  NIL,
  type Operand,
  readPath,
  requireJson,
  requireNumber,
  requireValue,
} from './operand.js';
import { compareOperands, equalsAny, isTruthy, toComparable } from './operators.js';

export interface FilterCall {
  name: string;
  input: Operand;
  args: Operand[];
  /** The text of the expression, up to and including this filter. */
  source: string;
  context: Context;
}

type FilterFunction = (call: FilterCall) => unknown;

/** The start of the year 10000. A larger value is usually in milliseconds. */
const MAX_UNIX_SECONDS = 253_402_300_800;
/** Allows a prefix such as a sign or a currency symbol. */
const LEADING_NUMBER = /^[^\p{L}\d]*\d/u;

const mapNames = (names: string, apply: FilterFunction) =>
  names.split(' ').map((name) => [name, apply] as const);

/** Every other filter converts its input and its arguments to text. */
const FILTERS = new Map<string, FilterFunction>([
  ...mapNames('abs at_least at_most ceil divided_by floor minus modulo', applyArithmeticFilter),
  ...mapNames('plus round times to_integer', applyArithmeticFilter),
  ...mapNames('compact concat group_by pop push reverse sample', applyListFilter),
  ...mapNames('shift slice uniq unshift', applyListFilter),
  ...mapNames('first last size', applySequenceFilter),
  ...mapNames('date date_to_long_string date_to_rfc822', applyDateFilter),
  ...mapNames('date_to_string date_to_xmlschema', applyDateFilter),
  ...mapNames('find find_index has reject where', applySearchFilter),
  ...mapNames('inspect json jsonify', applyJsonFilter),
  ['map', (call) => listProperties(call).map(({ value }) => value)],
  ['sort', sortItems],
  ['sort_natural', sortItemsAsText],
  ['sum', sumItems],
]);

/** Whether the filter needs a value and `input` has none, so that a later `default` applies. */
export function lacksInput(name: string, { value }: Operand): boolean {
  const apply = FILTERS.get(name);
  if (name === 'default' || (value === null && apply === applyJsonFilter)) return false;
  return isMissing(value) || (value === NIL && apply === applyArithmeticFilter);
}

/** @throws Error for an input or an argument that Liquid would coerce to another value. */
export function applyFilter(call: FilterCall): Operand {
  const { name, input, args, source } = call;
  if (name === 'default') {
    if (input.value === false) return input;
    const value = callLiquidFilter(call, input.value, ...args.map(({ value }) => value));
    return args[0] && args[0].value === value ? args[0] : { value, source };
  }
  if (lacksInput(name, input)) requireValue(input);
  args.forEach(requireValue);
  return createOperand((FILTERS.get(name) ?? applyTextFilter)(call), source, input.isOptional);
}

function applyTextFilter(call: FilterCall): unknown {
  const requireText = (operand: Operand): unknown => {
    if (Array.isArray(operand.value)) return listItems(operand).map(requireText);
    const value: unknown = toValue(requireValue(operand));
    if (typeof value !== 'object' || value === null) return value;
    throw createTypeError(call.source, 'text', operand);
  };
  return callLiquidFilter(call, ...[call.input, ...call.args].map(requireText));
}

function applyListFilter(call: FilterCall): unknown {
  return callLiquidFilter(call, toValue(call.input.value), ...call.args.map(({ value }) => value));
}

function applySequenceFilter(call: FilterCall): unknown {
  const { value } = call.input;
  if (value === NIL || typeof value === 'string' || Array.isArray(value))
    return applyListFilter(call);
  throw createTypeError(call.source, 'a string or a list', call.input);
}

function applySearchFilter(call: FilterCall): unknown {
  const [property, expected] = call.args;
  const source = `${String(property?.value)} in an item of ${call.input.source}`;
  const comparable = toComparable((value) =>
    expected ? equalsAny({ value, source }, [expected], call.source) : isTruthy({ value, source }),
  );
  return callLiquidFilter(call, call.input.value, property?.value, comparable);
}

function applyDateFilter(call: FilterCall): unknown {
  const { name, input, args, source } = call;
  if (isEmptyField(input)) return NIL;
  const { value } = input;
  const isUnixTime = typeof value === 'number' && Math.abs(value) < MAX_UNIX_SECONDS;
  if (isUnixTime || value === 'now' || value === 'today') return applyTextFilter(call);
  const date = parseIsoDate(value);
  if (!date)
    throw createTypeError(source, 'an ISO date, Unix seconds as a number, "now" or "today"', input);
  if (name === 'date' && args[1] && date.form !== 'instant')
    throw new Error(`${abbreviate(input.source)} has no UTC offset to convert to a time zone`);
  // Liquid reads a date without an explicit offset in the server's time zone.
  const isoText = date.instant.toString({ timeZone: date.timeZone });
  return applyTextFilter({ ...call, input: { ...input, value: isoText } });
}

function applyJsonFilter(call: FilterCall): unknown {
  if (call.input.value === NIL) return NIL;
  return callLiquidFilter(call, requireJson(call.input), call.args[0]?.value);
}

function applyArithmeticFilter(call: FilterCall): number {
  const { name, input, args, source } = call;
  // Only the first argument is a number: the second one of `divided_by` is a flag.
  const numbers = [input, ...args.slice(0, 1)].map((operand) => requireNumber(operand, source));
  const [left = 0, right = 0] = numbers;
  if (!isDecimalOperation(name))
    return requireSafeResult(callLiquidFilter(call, ...numbers) as number, source);
  if (args[1] && typeof args[1].value !== 'boolean')
    throw createTypeError(source, 'a boolean as its second argument', args[1]);
  const result = calculate(name, left, right);
  const isIntegerDivision = name === 'divided_by' && args[1]?.value;
  return requireSafeResult(isIntegerDivision ? Math.floor(result) : result, source);
}

function sumItems(call: FilterCall): number {
  return listProperties(call).reduce(
    (sum, item) =>
      requireSafeResult(calculate('plus', sum, requireNumber(item, call.source)), call.source),
    0,
  );
}

/**
 * Sorts numbers, decimal strings and ISO dates by value, and other strings as text.
 *
 * @throws Error if several other strings start with a number, as "1,250" and "500" do.
 */
function sortItems(call: FilterCall): unknown {
  const keys = listProperties(call);
  const values = keys.map((key): unknown => toValue(requireValue(key)));
  const isText = !values.some((value) => isNumber(value) || (value && typeof value === 'object'));
  if (isText && values.filter((value) => LEADING_NUMBER.test(String(value))).length < 2)
    return applyListFilter(call);
  return listItems(call.input)
    .map(({ value }, index) => ({ value, key: keys[index] as Operand }))
    .sort((left, right) => {
      call.context.renderLimit.check();
      return compareOperands(left.key, right.key, call.source);
    })
    .map(({ value }) => value);
}

function sortItemsAsText(call: FilterCall): unknown {
  listProperties(call).forEach(requireValue);
  return applyListFilter(call);
}

/** Reads from each item the property that the first argument names, or else the item itself. */
function listProperties({ input, args: [property], context }: FilterCall): Operand[] {
  const items = listItems(input);
  context.memoryLimit.use(items.length);
  if (!property) return items;
  const keys = String(property.value).split('.');
  const source = `${property.source} in an item of ${input.source}`;
  return items.map(({ value }) => readPath(value, keys, source, context));
}

function requireSafeResult(result: number, source: string): number {
  if (Math.abs(result) <= Number.MAX_SAFE_INTEGER) return result;
  throw new Error(`the result of ${abbreviate(source)} is out of range or undefined`);
}

function callLiquidFilter({ name, context }: FilterCall, ...values: unknown[]): unknown {
  const filter = (context.liquid as Liquid).filters[name];
  if (!filter) throw new Error(`undefined filter: ${name}`);
  const handler = typeof filter === 'function' ? filter : filter.handler;
  return toValueSync(Reflect.apply(handler, { context }, values));
}
