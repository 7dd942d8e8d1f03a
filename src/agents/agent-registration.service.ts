import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { isModuleNotFoundError } from '../agent-kinds/module/read-module-code.js';
import type { Actor } from '../audit/actor.js';
import { ValidationError } from '../common/errors.js';
import { Settings } from '../infrastructure/config/settings.js';
import { AgentCheckService } from './agent-check.service.js';
import type { AgentDefinition } from './agent-definition.js';
import { AgentRepository, type Registration } from './agent.repository.js';
import { RemoteImportService } from './remotes/remote-import.service.js';
import type { RegisteredAgent } from './revision.js';

@Injectable()
export class AgentRegistrationService {
  constructor(
    private readonly agents: AgentRepository,
    private readonly agentCheck: AgentCheckService,
    private readonly remoteImport: RemoteImportService,
    private readonly settings: Settings,
  ) {}

  /** Runs the checks of `register`, except that of dependencies, and stores nothing. */
  async prepareRegistration(slug: string, definition: AgentDefinition): Promise<Registration> {
    const acceptsTokens = definition.securitySchemes?.some(
      (scheme) => scheme === 'oauth2' || scheme === 'openIdConnect',
    );
    if (acceptsTokens && !this.settings.env.BATON_OIDC_ISSUER) {
      throw ValidationError.forField(
        'securitySchemes',
        'oauth2 and openIdConnect need BATON_OIDC_ISSUER',
      );
    }
    if (definition.kind === 'remote')
      return this.remoteImport.prepareRegistration(slug, definition);
    const revision = { id: randomUUID(), slug, definition };
    const code = await this.agentCheck.assertLoadable(revision);
    return { revision: { ...revision, codeDigest: code?.digest }, code };
  }

  /**
   * @returns The digest of the code that registering a module agent would store, or `undefined` if
   *   its file is not available.
   * @throws ValidationError if the code is invalid.
   */
  async findCodeDigest(slug: string, definition: AgentDefinition): Promise<string | undefined> {
    const localCode = await this.agentCheck.readLocalCode(definition);
    if (localCode) return localCode.digest;
    try {
      const revision = { id: randomUUID(), slug, definition };
      return (await this.agentCheck.checkRevision(revision))?.code?.digest;
    } catch (error) {
      if (isModuleNotFoundError(error)) return undefined;
      throw error;
    }
  }

  /** Creates or replaces an agent, after checking that it loads. Every call creates a revision. */
  async register(
    actor: Actor,
    slug: string,
    definition: AgentDefinition,
    enabled?: boolean,
  ): Promise<{ agent: RegisteredAgent; created: boolean }> {
    const registration = await this.prepareRegistration(slug, definition);
    return this.agents.save(actor, { ...registration, enabled });
  }
}
