import {
  applyDecorators,
  type CallHandler,
  Controller,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
  StandardSchemaValidationPipe,
  UseInterceptors,
  UsePipes,
} from '@nestjs/common';
import { ApiDefaultResponse, ApiTags } from '@nestjs/swagger';
import type { Request } from 'express';
import type { Observable } from 'rxjs';
import { toValidationError } from '../../common/validation.js';
import { Settings } from '../config/settings.js';
import { Allow } from './allow.decorator.js';
import { readJsonBody } from './json-body.js';
import { problemSchema } from './problem.dto.js';
import { rejectUndeclaredInput } from './undeclared-input.js';

/** This is an interceptor, not middleware, so that the body is read only after authentication. */
@Injectable()
class AdminInputInterceptor implements NestInterceptor {
  constructor(private readonly settings: Settings) {}

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const request = context.switchToHttp().getRequest<Request>();
    request.body = await readJsonBody(request, this.settings.env);
    rejectUndeclaredInput(context);
    return next.handle();
  }
}

/** Nest's pipe deletes every key named `constructor`, `prototype` or `__proto__` from its input. */
class AdminValidationPipe extends StandardSchemaValidationPipe {
  protected override stripProtoKeys(): void {}
}

/**
 * Declares a controller of the admin API, with JSON bodies, schema validation and problem details.
 * Its routes reject a query parameter or a body that they do not declare.
 *
 * @param resource The path under `/admin/v1/`, and the OpenAPI tag.
 */
export function AdminController(resource: string, accessRule: 'admins' | 'operators' = 'admins') {
  return applyDecorators(
    Controller(`admin/v1/${resource}`),
    Allow(accessRule),
    UseInterceptors(AdminInputInterceptor),
    UsePipes(new AdminValidationPipe({ exceptionFactory: toValidationError })),
    ApiTags(resource),
    ApiDefaultResponse({ description: 'An error response', standardSchema: problemSchema }),
  );
}
