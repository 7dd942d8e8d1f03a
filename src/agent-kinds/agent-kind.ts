import type { z } from 'zod';
import type { OutboundCredentials } from '../infrastructure/outbound-http/credentials.js';
import type { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import type { Agent } from '../sdk/agent.js';
import type { Turn } from '../sdk/turn.js';
import type { SourceFile } from './module/module-code.js';
import type { ImportedCard } from './remote/card-import/card-importer.js';

export interface AgentKindContext {
  revisionId: string;
  /** The revision is being checked before it is stored. */
  isRegistration: boolean;
  agentsDirectory: string;
  maxTaskBytes: number;
  outboundHttp: OutboundHttpService;
  /** Set for a module agent, unless the first release stored its revision. */
  code?: { digest: string; getFiles(): Promise<SourceFile[]> };
  /** Set for a remote agent only. */
  imported?: ImportedCard;
  /** Resolves to the same object until the credentials change. */
  getCredentials(): Promise<OutboundCredentials | undefined>;
}

export interface LoadedAgent extends Agent {
  /** The agent never writes to the journal, so a later run need not load it. */
  recordsNoSteps?: true;
  /** Runs after a task has been canceled, whether or not it was running. It cannot emit events. */
  cleanUp?(turn: Turn): Promise<void>;
}

/** A registered resource that an agent's config refers to. */
export interface Dependency {
  kind: 'agent' | 'model' | 'mcp-server';
  slug: string;
  /** The path of the reference, such as `config.tools.mcp[0]`. */
  field: string;
}

/**
 * Creates agents of one kind from their `config`. `validateConfig` and `load` reject with a
 * `ValidationError` if the config is unusable.
 */
export interface AgentKind<Config> {
  configSchema: z.ZodType<Config>;
  /** Agents of this kind implement `cleanUp`. */
  hasCleanUp?: true;
  /**
   * A retry inherits no artifacts and no values of `turn.remember`, because this kind emits its own
   * again and remembers state that belongs to one task.
   */
  inheritsOnlySteps?: true;
  /**
   * Each dependency must exist, and cannot be deleted while it is referenced. The agent may call
   * only the agents in this list.
   */
  listDependencies?(config: Config): Dependency[];
  /** Performs the checks of a new revision that do not run any of the agent's code. */
  validateConfig(config: Config, context: AgentKindContext): Promise<void>;
  /** Also receives stored revisions, so it must accept all that an earlier release accepted. */
  load(config: Config, context: AgentKindContext): Promise<LoadedAgent>;
}

/** @param field The path of the array that holds `slugs`. */
export function toDependencies(
  kind: Dependency['kind'],
  field: string,
  slugs: string[] = [],
): Dependency[] {
  return slugs.map((slug, index) => ({ kind, slug, field: `${field}[${index}]` }));
}
