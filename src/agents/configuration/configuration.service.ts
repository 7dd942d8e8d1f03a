import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import type { Actor } from '../../audit/actor.js';
import { isClientError, ValidationError } from '../../common/errors.js';
import { createValidationError } from '../../common/validation.js';
import type { ConnectionFields, ConnectionKind } from '../../connections/connection-kinds.js';
import { mergeStoredSecrets, splitSecrets } from '../../connections/connection-secrets.js';
import { ConnectionRepository } from '../../connections/connection.repository.js';
import { ConfigCacheService } from '../../infrastructure/database/config-cache.service.js';
import type { AgentDefinition } from '../agent-definition.js';
import { AgentRegistrationService } from '../agent-registration.service.js';
import { AgentRepository } from '../agent.repository.js';
import { RemoteRepository } from '../remotes/remote.repository.js';
import {
  createChange,
  isDifferent,
  listChangedSecrets,
  toAgentDocument,
} from './configuration-diff.js';
import type {
  ConfigurationChangeDto,
  ConfigurationDto,
  ConfigurationExportDto,
} from './configuration.dto.js';

const CONNECTION_SECTIONS = [
  ['models', 'model'],
  ['mcpServers', 'mcp-server'],
] as const;
const UNLIMITED_PAGE_SIZE = 2 ** 31 - 2;

type Section = ConfigurationChangeDto['section'];

/** By `config.module`, so that a file is read once however many agents share it. */
type CodeDigests = Map<string, Promise<string | undefined>>;

interface PlannedChange {
  change: ConfigurationChangeDto;
  save?(manager: EntityManager): Promise<unknown>;
  /** Runs after all changes are saved, so that agents may reference each other in any order. */
  checkDependencies?(manager: EntityManager): Promise<void>;
}

/** Rolls back the transaction of a dry run. */
class DryRunRollback extends Error {}

/** Exports and applies agents, models and MCP servers as one document. */
@Injectable()
export class ConfigurationService {
  constructor(
    private readonly agentRegistration: AgentRegistrationService,
    private readonly agents: AgentRepository,
    private readonly remotes: RemoteRepository,
    private readonly connections: ConnectionRepository,
    private readonly configCache: ConfigCacheService,
  ) {}

  async exportConfiguration(): Promise<ConfigurationExportDto> {
    const result: ConfigurationExportDto = {
      configuration: { models: {}, mcpServers: {}, agents: {} },
      secrets: [],
    };
    for (const [section, kind] of CONNECTION_SECTIONS) {
      const summaries = await this.connections.list(kind, UNLIMITED_PAGE_SIZE);
      for (const { slug, secretNames } of summaries.items) {
        const connection = await this.connections.find(kind, slug);
        if (connection)
          result.configuration[section][slug] = splitSecrets(kind, connection).settings;
        result.secrets.push(...secretNames.map((name) => `${section}.${slug}.${name}`));
      }
    }
    const agents = await this.agents.list(UNLIMITED_PAGE_SIZE);
    for (const { slug, enabled, revision } of agents.items) {
      result.configuration.agents[slug] = toAgentDocument(revision.definition, enabled);
      if (revision.imported && (await this.remotes.findStoredCredentials(slug))?.credentials) {
        result.secrets.push(`agents.${slug}.config.credentials`);
      }
    }
    return result;
  }

  /** Creates and replaces resources in one transaction. Those not in `document` are unchanged. */
  async applyConfiguration(
    actor: Actor,
    document: ConfigurationDto,
    dryRun: boolean,
  ): Promise<ConfigurationChangeDto[]> {
    const plan: PlannedChange[] = [];
    for (const [section, kind] of CONNECTION_SECTIONS) {
      for (const [slug, fields] of Object.entries<ConnectionFields>(document[section] ?? {})) {
        plan.push(await this.planConnection(actor, section, kind, slug, fields));
      }
    }
    const codeDigests: CodeDigests = new Map();
    for (const [slug, { enabled, ...definition }] of Object.entries(document.agents ?? {})) {
      const planAgent = () => this.planAgent(actor, slug, definition, enabled, codeDigests);
      plan.push(await withFieldPrefix({ section: 'agents', slug }, planAgent));
    }
    const pending = plan.filter(({ change }) => change.action !== 'none');
    if (pending.length > 0) await this.commitPlan(pending, dryRun);
    return plan.map(({ change }) => change);
  }

  private async commitPlan(plan: PlannedChange[], dryRun: boolean): Promise<void> {
    try {
      await this.configCache.runConfigTransaction(async (manager) => {
        for (const item of plan) await withFieldPrefix(item.change, () => item.save?.(manager));
        for (const item of plan) {
          await withFieldPrefix(item.change, () => item.checkDependencies?.(manager));
        }
        if (dryRun) throw new DryRunRollback();
      });
    } catch (error) {
      if (!(error instanceof DryRunRollback)) throw error;
    }
  }

  private async planConnection(
    actor: Actor,
    section: Section,
    kind: ConnectionKind,
    slug: string,
    fields: ConnectionFields,
  ): Promise<PlannedChange> {
    const stored = await this.connections.find(kind, slug);
    const before = stored && splitSecrets(kind, stored);
    const after = splitSecrets(kind, mergeStoredSecrets(kind, stored, fields));
    const secrets = listChangedSecrets(before?.secrets ?? {}, after.secrets);
    return {
      change: createChange({
        section,
        slug,
        before: before?.settings,
        after: after.settings,
        secrets,
      }),
      save: (manager) => this.connections.save(actor, kind, slug, fields, manager),
    };
  }

  private async planAgent(
    actor: Actor,
    slug: string,
    definition: AgentDefinition,
    enabled: boolean | undefined,
    codeDigests: CodeDigests,
  ): Promise<PlannedChange> {
    const existing = await this.agents.find(slug);
    const { credentials, ...config } = definition.config as { credentials?: unknown };
    const stored = await this.remotes.findStoredCredentials(slug);
    const changesCredentials =
      credentials !== undefined && isDifferent(credentials ?? undefined, stored?.credentials);
    const digest =
      existing && definition.kind === 'module'
        ? await codeDigests.getOrInsertComputed(definition.config.module, () =>
            this.agentRegistration.findCodeDigest(slug, definition),
          )
        : undefined;
    const storedDigest = existing?.revision.codeDigest ?? undefined;
    const change = createChange({
      section: 'agents',
      slug,
      before: existing && toAgentDocument(existing.revision.definition, existing.enabled),
      after: toAgentDocument(
        { ...definition, config } as AgentDefinition,
        enabled ?? existing?.enabled ?? true,
      ),
      secrets: changesCredentials ? ['credentials'] : [],
      code: digest && digest !== storedDigest ? { before: storedDigest, after: digest } : undefined,
    });
    if (change.action === 'none') return { change };

    const registration = await this.agentRegistration.prepareRegistration(slug, definition);
    return {
      change,
      save: (manager) => this.agents.save(actor, { ...registration, enabled }, manager),
      checkDependencies: (manager) =>
        this.agents.assertDependenciesExist(registration.revision, manager),
    };
  }
}

/** Rethrows a client error as a `ValidationError` whose fields are paths in the document. */
async function withFieldPrefix<T>(
  { section, slug }: { section: Section; slug: string },
  operation: () => T | Promise<T>,
): Promise<T> {
  try {
    return await operation();
  } catch (error) {
    if (!isClientError(error)) throw error;
    const prefix = `${section}.${slug}`;
    const violations = error instanceof ValidationError ? error.violations : [];
    if (violations.length === 0)
      throw createValidationError([{ field: prefix, description: error.message }]);
    throw createValidationError(
      violations.map((violation) => ({ ...violation, field: `${prefix}.${violation.field}` })),
    );
  }
}
