import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { getErrorMessage } from '../../common/error-utils.js';
import { type FieldViolation, ValidationError } from '../../common/errors.js';
import { isObject } from '../../common/is-object.js';
import { restoreNumber } from '../../common/json.js';
import { validateInput } from '../../common/validation.js';

/** Matches the escape `$${`, a reference `${NAME}`, or a `${` that starts neither. */
const VARIABLE_REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;

/** A number, a boolean or a null with its source text, from which `007` and `1.10` can be restored. */
class Literal {
  constructor(
    readonly value: number | bigint | boolean | null,
    readonly source: string,
  ) {}
}

/** A user's YAML or JSON configuration file. Its errors include the file name and line number. */
export class YamlConfigFile {
  private readonly lineCounter = new LineCounter();
  private readonly document: Document;

  /**
   * @param path `-` reads standard input.
   * @throws Error if the file cannot be read or decoded, or has a syntax error.
   */
  static read(path: string): YamlConfigFile {
    if (path === '-') return new YamlConfigFile('standard input', readFileSync(0));
    return new YamlConfigFile(path, readFileSync(path));
  }

  private constructor(
    private readonly name: string,
    bytes: Buffer,
  ) {
    const text = legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
    const invalidIndex = text.search(isUtf8(bytes) ? /\0/ : /\uFFFD/);
    if (invalidIndex !== -1) {
      const line = text.slice(0, invalidIndex).split('\n').length;
      throw new Error(`${name}:${line}: this is not UTF-8 text; save the file as UTF-8`);
    }
    this.document = parseDocument(text, {
      lineCounter: this.lineCounter,
      prettyErrors: false,
      intAsBigInt: true,
      merge: true,
      stringKeys: true,
    });
    const [syntaxError] = [...this.document.errors, ...this.document.warnings];
    if (syntaxError) {
      throw new Error(`${this.formatLocation(syntaxError.pos[0])}: ${syntaxError.message}`);
    }
    visit(this.document, {
      Scalar(_, node) {
        const { value, source = '' } = node;
        if (value === null || ['number', 'bigint', 'boolean'].includes(typeof value)) {
          node.value = new Literal(value as Literal['value'], source);
        }
      },
    });
  }

  /**
   * Substitutes environment variables and validates the result. In a string, `${NAME}` is replaced
   * by that variable, and `$${` by a literal `${`.
   *
   * @param textFields Matches the paths, such as `a.b[0]`, at which a scalar is read as its text.
   */
  parse<T>(schema: z.ZodType<T>, textFields?: RegExp): T {
    try {
      return validateInput(schema, resolveValue(this.document.toJS(), '', textFields), 'the file');
    } catch (error) {
      throw error instanceof ValidationError
        ? this.formatViolations(error.violations)
        : new Error(`${this.name}: ${getErrorMessage(error)}`);
    }
  }

  /**
   * Returns an error whose message has a line `file:line: field: description` for each violation.
   */
  formatViolations(violations: FieldViolation[]): Error {
    const lines = violations.map((violation) => {
      const location = this.formatLocation(this.findOffset(violation));
      return `${location}: ${violation.field}: ${violation.description}`;
    });
    return new Error(lines.join('\n'));
  }

  /** Returns the offset of the field's key or, if the file lacks it, of its nearest ancestor. */
  private findOffset({ field, description }: FieldViolation): number {
    const unrecognizedKey = /^Unrecognized keys?: "([^"]*)"/.exec(description)?.[1];
    const path: string[] = field.match(/[^.[\]"]+/g) ?? [];
    if (unrecognizedKey) path.push(unrecognizedKey);
    for (let key = path.pop(); key !== undefined; key = path.pop()) {
      const parent: unknown = this.document.getIn(path, true);
      const node = isMap(parent)
        ? parent.items.find((pair) => isScalar(pair.key) && String(pair.key.value) === key)?.key
        : this.document.getIn([...path, key], true);
      if (isNode(node) && node.range) return node.range[0];
    }
    return 0;
  }

  private formatLocation(offset: number): string {
    return `${this.name}:${Math.max(1, this.lineCounter.linePos(offset).line)}`;
  }
}

/**
 * Resolves the literals and the variables in `value`.
 *
 * @param field The path of `value`. It is empty for the root.
 */
function resolveValue(value: unknown, field: string, textFields?: RegExp): unknown {
  if (value instanceof Literal) {
    return textFields?.test(field) ? value.source : resolveLiteral(value, field);
  }
  if (Array.isArray(value)) {
    return value.map((item, index) => resolveValue(item, `${field}[${index}]`, textFields));
  }
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        key,
        resolveValue(item, field ? `${field}.${key}` : key, textFields),
      ]),
    );
  }
  return typeof value === 'string' ? substituteVariables(value, field) : value;
}

/** Reads a number as `parseJson` would. */
function resolveLiteral({ value, source }: Literal, field: string): unknown {
  if (typeof value === 'bigint') return restoreNumber(Number(value), String(value), field);
  if (typeof value !== 'number') return value;
  if (!Number.isFinite(value)) throw ValidationError.forField(field, 'must be a finite number');
  return restoreNumber(value, source, field);
}

function substituteVariables(value: string, field: string): string {
  return value.replace(VARIABLE_REFERENCE, (match, name?: string) => {
    if (match === '$${') return '${';
    const replacement = name && process.env[name];
    if (replacement) return replacement;
    const description = name
      ? `the environment variable ${name} is not set`
      : 'write ${NAME} for an environment variable, or $${ for a literal ${';
    throw new ValidationError(description, [{ field, description }]);
  });
}
