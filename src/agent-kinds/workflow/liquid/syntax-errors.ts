import { type FilteredValueToken, type Token, Value } from 'liquidjs';

const mapNames = (names: string, min: number, max: number) =>
  names.split(' ').map((name) => [name, { min, max }] as const);

/** Liquid ignores an extra argument, so it would read `plus: 1,000` as `plus: 1`. */
const ARGUMENT_COUNTS = new Map([
  ...mapNames('abs ceil floor size to_integer', 0, 0),
  ...mapNames('round sum', 0, 1),
  ...mapNames('at_least at_most default minus modulo plus times', 1, 1),
  ...mapNames('divided_by find find_index has reject where', 1, 2),
]);

/** Describes the first error that Liquid's parser tolerates in `expression`, if there is one. */
export function findSyntaxError(expression: Value | FilteredValueToken): string | undefined {
  for (const { name, args } of expression.filters) {
    const { min = 0, max = Infinity } = ARGUMENT_COUNTS.get(name) ?? {};
    const count = args.filter((arg) => !Array.isArray(arg)).length;
    if (count < min || count > max)
      return `${name} takes ${min === max ? min : `${min} or ${max}`} argument(s), but has ${count}`;
  }
  // Only `cycle` has a FilteredValueToken, and commas separate its values.
  const trailingText = expression instanceof Value && findTrailingText(expression);
  return trailingText ? `has a syntax error at "${trailingText}"` : undefined;
}

/** Liquid stops at a comma or a closing parenthesis, and rejects all other trailing text itself. */
function findTrailingText({ initial, filters }: Value): string | undefined {
  const tokens: Token[] = [
    ...initial.postfix,
    ...filters.map((filter) => filter['token'] as Token),
  ];
  const { input, end } = tokens.reduce((last, token) => (token.end > last.end ? token : last));
  return /^\s*([,)][^%}\n]{0,40})/.exec(input.slice(end))?.[1]?.trim();
}
