import type { RequestContext } from '../auth/request-context.js';
import { ANONYMOUS_OWNER, type TaskScope } from '../tasks/stored-task.js';
import type { RegisteredAgent } from './revision.js';

/** A request that has been authorized for one agent. */
export interface AgentRequestContext extends RequestContext {
  agent: RegisteredAgent;
}

/** Returns the tasks that the request may read and change: its caller's own, of its agent. */
export function getTaskScope({ agent, principal }: AgentRequestContext): TaskScope {
  return { agent: agent.slug, owner: principal?.id ?? ANONYMOUS_OWNER };
}
