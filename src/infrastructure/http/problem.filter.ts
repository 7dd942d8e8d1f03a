import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import type { Response } from 'express';
import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { ValidationError } from '../../common/errors.js';
import { reportInternalError } from '../../common/logger.js';
import { HTTP_STATUS, toApplicationError } from './http-errors.js';
import { PROBLEM_TYPE_PREFIX, type problemSchema } from './problem.dto.js';
import { sendJson, setHeaders } from './responses.js';

/** Sends every error outside the A2A bindings as RFC 9457 problem details. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const applicationError = toApplicationError(error);
    const status = applicationError ? HTTP_STATUS[applicationError.category] : 500;
    const violations =
      applicationError instanceof ValidationError ? applicationError.violations : [];
    const problem: z.infer<typeof problemSchema> = {
      type: PROBLEM_TYPE_PREFIX + (applicationError?.code ?? 'internal-error'),
      title: STATUS_CODES[status] ?? 'Error',
      status,
      detail: applicationError?.message ?? reportInternalError(error),
      errors: violations.length > 0 ? violations : undefined,
      ...applicationError?.details,
    };
    if (response.headersSent) {
      response.destroy();
      return;
    }
    setHeaders(response, applicationError?.headers);
    sendJson(response, status, problem, 'application/problem+json');
  }
}
