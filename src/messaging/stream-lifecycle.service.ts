import { Injectable } from '@nestjs/common';
import type { AgentRequestContext } from '../agents/agent-request-context.js';
import type { RequestContext } from '../auth/request-context.js';
import { RateLimitService } from '../rate-limits/rate-limit.service.js';
import type { TaskSubscription } from '../tasks/task-subscription.js';
import { ReauthorizationService } from './reauthorization.service.js';

/** Ties the resources of a long-lived request to that request. */
@Injectable()
export class StreamLifecycleService {
  constructor(
    private readonly reauthorization: ReauthorizationService,
    private readonly rateLimits: RateLimitService,
  ) {}

  /** @throws RateLimitError if the caller is at its `openStreams`. */
  countStream(context: RequestContext): void {
    context.onClose(this.rateLimits.openStream(context.limits));
  }

  /** Closes the subscription with the request, and fails it if the caller loses access. */
  bindSubscription(context: AgentRequestContext, subscription: TaskSubscription): void {
    const unwatch = this.reauthorization.watch(context, (error) => subscription.fail(error));
    context.onClose(() => {
      unwatch();
      subscription.close();
    });
  }
}
