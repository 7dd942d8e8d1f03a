import { Liquid, type Template, Tokenizer, TokenKind, Value } from 'liquidjs';
import { getErrorMessage } from '../../common/error-utils.js';
import { evaluatePipeline } from './liquid/evaluate.js';
import { describeOperand, type Operand, requireJson } from './liquid/operand.js';
import { isTruthy } from './liquid/operators.js';
import { StrictContext } from './liquid/strict-context.js';
import { makeStrict } from './liquid/strict-tags.js';

/** Rendering blocks the event loop, so its timeout is short. */
const RENDER_TIMEOUT_MS = 500;
const MAX_OUTPUT_LENGTH = 20_000_000;

const liquid = new Liquid({
  strictFilters: true,
  ownPropertyOnly: true,
  preserveTimezones: true,
  renderLimit: RENDER_TIMEOUT_MS,
  memoryLimit: 4 * MAX_OUTPUT_LENGTH,
  templates: {},
});
// These tags read files, and these filters evaluate a string that may come from a caller.
for (const tag of ['include', 'render', 'layout', 'block']) delete liquid.tags[tag];
for (const name of Object.keys(liquid.filters))
  if (name.endsWith('_exp')) delete liquid.filters[name];

/** A template or an expression failed at run time. The message follows the step's name. */
export class TemplateError extends Error {}

/** A Liquid template. The constructor throws if `source` is invalid. */
export class TextTemplate {
  /** The variables that the template reads, such as `['steps', 'tech', 'text']`. */
  readonly variablePaths: unknown[][];
  /** Errors that Liquid tolerates. A stored workflow may have them, and they fail at run time. */
  readonly syntaxErrors: string[] = [];
  private readonly template: Template[];

  constructor(source: string) {
    this.template = liquid.parse(source);
    this.variablePaths = liquid.globalVariableSegmentsSync(this.template, { partials: false });
    makeStrict(this.template, this.syntaxErrors);
  }

  render(scope: object): string {
    const text = wrapTemplateErrors(() =>
      String(liquid.renderSync(this.template, createContext(scope))),
    );
    if (text.length <= MAX_OUTPUT_LENGTH) return text;
    throw new TemplateError(`Its template output exceeds ${MAX_OUTPUT_LENGTH} characters.`);
  }
}

/** A Liquid expression. The constructor throws if `source` is invalid. */
export class Expression {
  readonly variablePaths: unknown[][];
  readonly syntaxErrors: string[];

  constructor(private readonly source: string) {
    if (/^\s*\{[{%]/.test(source))
      throw new Error('is an expression, so it must not be enclosed in braces');
    // Liquid itself ignores any text after an expression, and tolerates a missing operand.
    const tokenizer = new Tokenizer(source);
    const { postfix } = tokenizer.readExpression();
    const trailingText = tokenizer.remaining().trim();
    if (trailingText && !/^\|[^|]/.test(trailingText))
      throw new Error(`has a syntax error at "${trailingText.slice(0, 40)}"`);
    const operators = postfix.filter(({ kind }) => kind === TokenKind.Operator);
    const binaryOperators = operators.filter((token) => token.getText() !== 'not');
    if (postfix.length - operators.length !== binaryOperators.length + 1)
      throw new Error('is missing an operator or an operand');
    const template = new TextTemplate(`{{ ${source} }}`);
    this.variablePaths = template.variablePaths;
    this.syntaxErrors = template.syntaxErrors;
  }

  /** @throws TemplateError unless the value is a list of at most `maxLength` items. */
  evaluateList(scope: object, maxLength: number): unknown[] {
    const result = wrapTemplateErrors(() => this.evaluate(scope));
    if (!Array.isArray(result.value))
      throw new TemplateError(`Its forEach must give a list, but ${describeOperand(result)}.`);
    if (result.value.length > maxLength)
      throw new TemplateError(`Its forEach must give a list of at most ${maxLength} items.`);
    return wrapTemplateErrors(() => requireJson(result) as unknown[]);
  }

  isTruthy(scope: object): boolean {
    return wrapTemplateErrors(() => isTruthy(this.evaluate(scope)));
  }

  private evaluate(scope: object): Operand {
    if (this.syntaxErrors[0]) throw new Error(this.syntaxErrors[0]);
    const { initial, filters } = new Value(this.source, liquid);
    return evaluatePipeline({ postfix: initial.postfix, filters }, createContext(scope));
  }
}

function createContext(scope: object): StrictContext {
  return new StrictContext(scope, liquid.options, { sync: true }, { liquid });
}

function wrapTemplateErrors<T>(operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw new TemplateError(`Its template failed: ${getErrorMessage(error).slice(0, 500)}`);
  }
}
