import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request, Response } from 'express';
import type { Actor } from '../audit/actor.js';
import { ForbiddenError } from '../common/errors.js';
import { Settings } from '../infrastructure/config/settings.js';
import { Allow } from '../infrastructure/http/allow.decorator.js';
import { getClientAddress } from '../infrastructure/http/incoming-request.js';
import { AccessControlService } from './access-control.service.js';
import type { Role } from './principal.js';

/** Enforces every route's `@Allow`. A route without one rejects all requests. */
@Injectable()
export class RouteGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly accessControl: AccessControlService,
    private readonly settings: Settings,
  ) {}

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    switch (this.reflector.getAllAndOverride(Allow, [context.getHandler(), context.getClass()])) {
      case 'anyone':
      case 'agent-callers':
        return true;
      case 'operators':
        return this.authorizeRole('operator', context);
      case 'admins':
        return this.authorizeRole('admin', context);
      default:
        throw new ForbiddenError(
          'operation-not-allowed',
          'This route has no access rule, so it rejects all requests.',
        );
    }
  }

  private async authorizeRole(role: Role, context: ExecutionContext): Promise<true> {
    const http = context.switchToHttp();
    const request = http.getRequest<Request>();
    const { id, name } = await this.accessControl.requireRole(role, request);
    const actor: Actor = { id, name, address: getClientAddress(request, this.settings.env) };
    const response = http.getResponse<Response>();
    response.set('Cache-Control', 'no-store');
    response.locals.actor = actor;
    return true;
  }
}
