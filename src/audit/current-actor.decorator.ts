import { createParamDecorator } from '@nestjs/common';
import type { Response } from 'express';
import type { Actor } from './actor.js';

/** Injects the admin or operator that `RouteGuard` authenticated. */
export const CurrentActor = createParamDecorator(
  (_, context) => context.switchToHttp().getResponse<Response>().locals.actor as Actor,
);
