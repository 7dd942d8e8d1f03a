import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { AgentKind, AgentKindContext, LoadedAgent } from '../agent-kinds/agent-kind.js';
import { AGENT_KINDS } from '../agent-kinds/agent-kinds.js';
import type { ModuleCode } from '../agent-kinds/module/module-code.js';
import { Settings } from '../infrastructure/config/settings.js';
import { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import { CodeRepository } from './code/code.repository.js';
import { RemoteRepository } from './remotes/remote.repository.js';
import type { NewRevision } from './revision.js';

export function getAgentKind({ definition }: NewRevision): AgentKind<unknown> {
  return AGENT_KINDS[definition.kind];
}

/** Loads the executable form of a revision through its agent kind. */
@Injectable()
export class AgentLoaderService {
  /** Holds promises, because `LRUCache.fetch` would allocate a new one on every run. */
  private readonly loadedAgents = new LRUCache<string, Promise<LoadedAgent>>({ max: 20_000 });

  constructor(
    private readonly codeRepository: CodeRepository,
    private readonly remotes: RemoteRepository,
    private readonly outboundHttp: OutboundHttpService,
    private readonly settings: Settings,
  ) {}

  /** Caches the result by revision id. A failure is not cached. */
  load(revision: NewRevision): Promise<LoadedAgent> {
    let agent = this.loadedAgents.get(revision.id);
    if (!agent) {
      agent = getAgentKind(revision).load(revision.definition.config, this.createContext(revision));
      this.loadedAgents.set(revision.id, agent);
      agent.catch(() => this.loadedAgents.delete(revision.id));
    }
    return agent;
  }

  /** Validates as much of `config` as is possible without running the agent's code. */
  validateConfig(revision: NewRevision, code?: ModuleCode): Promise<void> {
    const context = this.createRegistrationContext(revision, code);
    return getAgentKind(revision).validateConfig(revision.definition.config, context);
  }

  /** Validates and loads a revision that is not stored yet. Nothing is cached by its id. */
  async assertLoadable(revision: NewRevision, code?: ModuleCode): Promise<void> {
    await this.validateConfig(revision, code);
    const context = this.createRegistrationContext(revision, code);
    await getAgentKind(revision).load(revision.definition.config, context);
  }

  private createRegistrationContext(revision: NewRevision, code?: ModuleCode): AgentKindContext {
    return {
      ...this.createContext(revision),
      isRegistration: true,
      code: code && { digest: code.digest, getFiles: () => Promise.resolve(code.files) },
    };
  }

  private createContext({ id, slug, imported, codeDigest }: NewRevision): AgentKindContext {
    return {
      revisionId: id,
      isRegistration: false,
      code: codeDigest
        ? { digest: codeDigest, getFiles: () => this.codeRepository.getFiles(codeDigest) }
        : undefined,
      agentsDirectory: this.settings.agentsDirectory,
      maxTaskBytes: this.settings.env.BATON_MAX_TASK_BYTES,
      outboundHttp: this.outboundHttp,
      imported: imported ?? undefined,
      getCredentials: async () =>
        imported ? this.remotes.findCredentials(slug, imported) : undefined,
    };
  }
}
