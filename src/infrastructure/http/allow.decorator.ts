import { Reflector } from '@nestjs/core';

/**
 * Declares who may call a route. A route without it denies every request. With `agent-callers`, the
 * handler must authorize the request itself, because the rule depends on the agent.
 */
export const Allow = Reflector.createDecorator<
  'anyone' | 'agent-callers' | 'operators' | 'admins'
>();
