import { type Context, evalToken, type Token, toValueSync, TypeGuards, type Value } from 'liquidjs';
import { areEqualDecimals } from './decimal.js';
import { applyFilter, lacksInput } from './filters.js';
import { abbreviate, type Operand, readPath, requireNumber } from './operand.js';
import { COMPARISONS, isTruthy } from './operators.js';

/** An expression and its filters, as Liquid parses them. */
export interface Pipeline {
  postfix: Token[];
  filters: Pick<Value['filters'][number], 'name' | 'args'>[];
}

/** A subexpression that has not been evaluated yet. */
interface ExpressionNode {
  source: string;
  evaluate(): Operand;
}

/**
 * Replaces Liquid's evaluator, which coerces operands, evaluates both sides of `and` and `or`, and
 * does not tell an operator which expression a value came from.
 */
export function evaluatePipeline({ postfix, filters }: Pipeline, context: Context): Operand {
  let input = buildTree(postfix, context).evaluate();
  const lastDefaultIndex = filters.findLastIndex(({ name }) => name === 'default');
  for (const [index, filter] of filters.entries()) {
    const { name } = filter;
    if (index < lastDefaultIndex && lacksInput(name, input)) continue;
    const args = filter.args.map((arg) => evaluateArgument(arg, context));
    const argsText = args.map(({ source }) => source).join(', ');
    const source = abbreviate(`${input.source} | ${name}${argsText && `: ${argsText}`}`);
    input = applyFilter({ name, input, args, source, context });
  }
  return input;
}

/** Evaluates a literal, a variable or a range. */
export function evaluateToken(token: Token, context: Context): Operand {
  const source = token.getText();
  if (TypeGuards.isNumberToken(token)) return { value: parseNumberLiteral(source), source };
  if (TypeGuards.isPropertyAccessToken(token)) {
    const keys = token.props.map((property) => evaluateToken(property, context).value);
    const root = token.variable
      ? evaluateToken(token.variable, context).value
      : context.getSync([keys.shift() as string]);
    return readPath(root, keys, source, context);
  }
  if (TypeGuards.isRangeToken(token))
    for (const bound of [token.lhs, token.rhs])
      requireNumber(evaluateToken(bound, context), source);
  return { value: toValueSync(evalToken(token, context)), source };
}

/** Keeps a literal that a double would round as a `bigint` or as a decimal string. */
export function parseNumberLiteral(text: string): number | bigint | string {
  if (areEqualDecimals(Number(text), text)) return Number(text);
  return text.includes('.') ? text : BigInt(text);
}

/** Liquid passes a named argument, such as `allow_false: true`, as a pair. */
function evaluateArgument(arg: Pipeline['filters'][number]['args'][number], context: Context) {
  if (!Array.isArray(arg)) return evaluateToken(arg, context);
  const [name = '', token] = arg;
  return { value: [name, token && evaluateToken(token, context).value], source: name };
}

function buildTree(postfix: Token[], context: Context): ExpressionNode {
  const stack: ExpressionNode[] = [];
  const createSyntaxError = () => new Error('an expression is missing an operator or an operand');
  const popNode = () => {
    const node = stack.pop();
    if (!node) throw createSyntaxError();
    return node;
  };
  for (const token of postfix) {
    if (!TypeGuards.isOperatorToken(token)) {
      stack.push({ source: token.getText(), evaluate: () => evaluateToken(token, context) });
      continue;
    }
    const { operator } = token;
    const right = popNode();
    const left = operator === 'not' ? undefined : popNode();
    const source = `${left ? `${left.source} ` : ''}${operator} ${right.source}`;
    const evaluate = () => ({ value: applyOperator(operator, left, right, source), source });
    stack.push({ source, evaluate });
  }
  if (stack.length > 1) throw createSyntaxError();
  return popNode();
}

function applyOperator(
  operator: string,
  left: ExpressionNode | undefined,
  right: ExpressionNode,
  source: string,
): boolean {
  if (!left) return !isTruthy(right.evaluate());
  const compare = COMPARISONS[operator];
  if (compare) return compare(left.evaluate(), right.evaluate(), source);
  if (operator === 'and') return isTruthy(left.evaluate()) && isTruthy(right.evaluate());
  return isTruthy(left.evaluate()) || isTruthy(right.evaluate());
}
