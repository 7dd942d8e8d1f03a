import {
  AssignTag,
  CaseTag,
  type Context,
  type FilteredValueToken,
  ForTag,
  IfTag,
  TablerowTag,
  type Template,
  toValueSync,
  TypeGuards,
  UnlessTag,
  Value,
} from 'liquidjs';
import { evaluatePipeline, evaluateToken, parseNumberLiteral } from './evaluate.js';
import {
  createTypeError,
  type Operand,
  requireJson,
  requireNumber,
  requireValue,
} from './operand.js';
import { areEqual, equalsAny, isTruthy, toComparable } from './operators.js';
import { findSyntaxError } from './syntax-errors.js';

/**
 * Modifies parsed templates so that all their expressions go through `evaluatePipeline`. It removes
 * the filters from Liquid's syntax tree, so static analysis must run before it.
 *
 * @param syntaxErrors Receives the errors that Liquid tolerates. Each fails its expression at run time.
 */
export function makeStrict(templates: Template[], syntaxErrors: string[]): void {
  for (const template of templates) {
    if (template instanceof ForTag || template instanceof TablerowTag) addLoopChecks(template);
    for (const argument of template.arguments?.() ?? []) {
      if (argument instanceof Value || TypeGuards.isFilteredValueToken(argument))
        replaceEvaluator(argument, template, syntaxErrors);
      // Liquid itself evaluates the values of a `when` tag.
      else if (TypeGuards.isNumberToken(argument))
        Object.assign(argument, { content: parseNumberLiteral(argument.getText()) });
    }
    if (template.children) makeStrict(toValueSync(template.children(false, true)), syntaxErrors);
  }
}

function replaceEvaluator(
  expression: Value | FilteredValueToken,
  tag: Template,
  syntaxErrors: string[],
): void {
  const syntaxError = findSyntaxError(expression);
  if (syntaxError) syntaxErrors.push(syntaxError);
  const { initial, filters } = expression;
  const pipeline = { postfix: initial.postfix, filters: filters.splice(0) };
  const isRaw = pipeline.filters.at(-1)?.name === 'raw';
  initial.evaluate = (context) => {
    if (syntaxError) throw new Error(syntaxError);
    const result = evaluatePipeline(pipeline, context);
    if (tag instanceof CaseTag) return convertCaseResult(result, tag, context);
    return convertResult(result, tag, isRaw);
  };
}

function convertCaseResult(result: Operand, { branches }: CaseTag, context: Context): unknown {
  const candidates = branches.flatMap(({ values }) =>
    values.map((token) => evaluateToken(token, context)),
  );
  const hasMatch = equalsAny(result, candidates, 'case');
  return toComparable((value) => hasMatch && areEqual(result.value, value) === true);
}

function convertResult(result: Operand, tag: Template, isRaw: boolean): unknown {
  if (tag instanceof IfTag || tag instanceof UnlessTag) return isTruthy(result);
  if (tag instanceof AssignTag) return result.value;
  // Every other tag prints its value.
  requireValue(result);
  const value = requireJson(result);
  return typeof value === 'object' && value !== null && !isRaw ? JSON.stringify(value) : value;
}

/** Liquid would run no iteration for a missing list or an invalid `limit`, and ignore filters. */
function addLoopChecks(tag: ForTag | TablerowTag): void {
  const render = tag.render.bind(tag) as Template['render'];
  const { hash: parameters } = tag instanceof ForTag ? tag.hash : tag.args;
  const hasFilter = /^\s*\|/.test(tag.token.tokenizer.remaining());
  (tag as Template).render = (context: Context, emitter): unknown => {
    if (hasFilter) throw new Error(`${tag.name} does not support filters; apply them with assign`);
    const collection = evaluateToken(tag.collection, context);
    const { value } = collection;
    if (value === null || (typeof value !== 'object' && typeof value !== 'string'))
      throw createTypeError(tag.name, 'a list', collection);
    for (const name of ['limit', 'offset', 'cols']) {
      const token = parameters[name];
      if (token) requireNumber(evaluateToken(token, context), name);
    }
    return render(context, emitter);
  };
}
