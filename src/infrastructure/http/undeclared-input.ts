import type { ExecutionContext, NestInterceptor } from '@nestjs/common';
import { ROUTE_ARGS_METADATA, RouteParamtypes } from '@nestjs/common/internal';
import type { Request } from 'express';
import { z } from 'zod';
import type { FieldViolation } from '../../common/errors.js';
import { isObject } from '../../common/is-object.js';
import { createValidationError } from '../../common/validation.js';

/** What Nest records for a decorated parameter of a handler. */
interface RouteArgument {
  /** The name in `@Query('name')`. */
  data?: string;
  schema?: unknown;
}

/**
 * Rejects the input that a route's handler would ignore. A query parameter must be declared by a
 * `@Query` and have one value that is not empty. Without a `@Body`, the body must have no content.
 *
 * @throws ValidationError that names each such parameter or field.
 */
export function rejectUndeclaredInput(context: ExecutionContext): void {
  const request = context.switchToHttp().getRequest<Request>();
  const knownNames = listArguments(context, RouteParamtypes.QUERY).flatMap(listParameterNames);
  const hasBody = listArguments(context, RouteParamtypes.BODY).length > 0;
  const violations = [
    ...checkQuery(request.query, knownNames),
    ...(hasBody ? [] : checkUnusedBody(request.body)),
  ];
  if (violations.length > 0) throw createValidationError(violations);
}

/** Applies `rejectUndeclaredInput` to a route that is not in an `@AdminController`. */
export const undeclaredInputInterceptor: NestInterceptor = {
  intercept(context, next) {
    rejectUndeclaredInput(context);
    return next.handle();
  },
};

function listArguments(context: ExecutionContext, type: RouteParamtypes): RouteArgument[] {
  const argumentsByKey = Reflect.getMetadata(
    ROUTE_ARGS_METADATA,
    context.getClass(),
    context.getHandler().name,
  ) as Record<string, RouteArgument> | undefined;
  return Object.entries(argumentsByKey ?? {})
    .filter(([key]) => key.startsWith(`${type}:`))
    .map(([, argument]) => argument);
}

function listParameterNames({ data, schema }: RouteArgument): string[] {
  if (data) return [data];
  if (schema instanceof z.ZodObject) return Object.keys(schema.shape);
  throw new TypeError('The @Query of an admin route needs a name or a z.object schema');
}

function* checkQuery(query: Request['query'], knownNames: string[]): Generator<FieldViolation> {
  for (const [field, value] of Object.entries(query)) {
    if (!knownNames.includes(field)) {
      const knownList = knownNames.toSorted().join(', ') || 'none';
      yield { field, description: `is not a query parameter of this route (known: ${knownList})` };
    } else if (typeof value !== 'string') {
      yield { field, description: 'must be given only once' };
    } else if (value.trim() === '') {
      yield { field, description: 'must have a value, or be omitted' };
    }
  }
}

function checkUnusedBody(body: unknown): FieldViolation[] {
  if (body === undefined || body === null) return [];
  const fields = isObject(body) ? Object.keys(body) : ['body'];
  return fields.map((field) => ({
    field,
    description: 'is not allowed, because this route takes no body',
  }));
}
