import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import {
  CardImporter,
  type ImportedCard,
  probeTcpPort,
} from '../../agent-kinds/remote/card-import/card-importer.js';
import type { Actor } from '../../audit/actor.js';
import { getErrorMessage } from '../../common/error-utils.js';
import { ValidationError } from '../../common/errors.js';
import { OutboundHttpService } from '../../infrastructure/outbound-http/outbound-http.service.js';
import type { AgentDefinition } from '../agent-definition.js';
import { AgentRepository, type Registration } from '../agent.repository.js';
import type { Revision } from '../revision.js';
import { getRemoteOrigins, hasCardOrigin } from './remote-origins.js';
import { type HealthCheckResult, RemoteRepository } from './remote.repository.js';

type RemoteDefinition = AgentDefinition & { kind: 'remote' };

/** Imports and refreshes the cards of remote agents. */
@Injectable()
export class RemoteImportService {
  constructor(
    private readonly agents: AgentRepository,
    private readonly remotes: RemoteRepository,
    private readonly outboundHttp: OutboundHttpService,
  ) {}

  /**
   * Imports a card and stores nothing. If the definition omits `credentials`, the stored ones are
   * kept, provided that their origins are unchanged.
   *
   * @throws ValidationError if the card cannot be fetched, verified or parsed.
   */
  async prepareRegistration(slug: string, definition: RemoteDefinition): Promise<Registration> {
    const { credentials: newCredentials, ...config } = definition.config;
    const keepsCredentials = newCredentials === undefined;
    const stored = keepsCredentials ? await this.remotes.findStoredCredentials(slug) : undefined;
    const isSameOrigin = stored && hasCardOrigin(stored.origins, config.url);
    const cardCredentials = newCredentials ?? (isSameOrigin ? stored.credentials : undefined);
    const importer = new CardImporter(this.outboundHttp, config, cardCredentials);
    const throwImportError = (error: unknown): never => {
      const field = config.card ? 'config.card' : 'config.url';
      throw ValidationError.forField(field, getErrorMessage(error));
    };
    const fetched = await importer.discoverCard().catch(throwImportError);
    const imported = await importer.verifyAndParseCard(fetched).catch(throwImportError);

    const credentials = keepsCredentials
      ? await this.remotes.findCredentials(slug, imported)
      : (newCredentials ?? undefined);
    if (stored?.credentials && !credentials) {
      imported.assumed.push('The origin has changed, so the stored credentials are dropped.');
    }
    const revision = { id: randomUUID(), slug, definition: { ...definition, config }, imported };
    const remote = this.remotes.createEntity(slug, imported, credentials, fetched.etag);
    return { revision, remote };
  }

  /**
   * Records a remote agent's health, and creates a revision if its card has changed. An invalid
   * card creates none. Agents of other kinds are ignored.
   */
  async refreshAgent(actor: Actor, slug: string): Promise<void> {
    const revision = (await this.agents.find(slug))?.revision;
    if (revision?.definition.kind !== 'remote' || !revision.imported) return;
    let result: HealthCheckResult;
    try {
      result = {
        etag: await this.refreshCard(actor, revision, revision.definition, revision.imported),
      };
    } catch (error) {
      result = { error: getErrorMessage(error) };
    }
    await this.remotes.recordHealthCheck(slug, result);
  }

  /** @returns The ETag of the card, if one was fetched. */
  private async refreshCard(
    actor: Actor,
    { id, slug }: Revision,
    definition: RemoteDefinition,
    previous: ImportedCard,
  ): Promise<string | undefined> {
    const credentials = await this.remotes.findCredentials(slug, previous);
    const importer = new CardImporter(this.outboundHttp, definition.config, credentials);
    const etag = (await this.remotes.find(slug))?.etag ?? undefined;
    const fetched = previous.cardUrl ? await importer.fetchCard(previous.cardUrl, etag) : undefined;
    const imported = fetched ? await importer.verifyAndParseCard(fetched) : previous;

    if (credentials && getRemoteOrigins(imported) !== getRemoteOrigins(previous)) {
      throw new Error(
        `The card now names ${imported.interface.url}, and credentials do not follow a card to another origin. Register the agent again.`,
      );
    }
    if (previous.signature === 'verified' && imported.signature !== 'verified') {
      throw new Error('The card no longer has a signature that can be verified.');
    }
    // `raw` is ignored: some cards contain a timestamp, and each node of a remote may sign its own.
    if (stringify({ ...imported, raw: null }) !== stringify({ ...previous, raw: null })) {
      await this.agents.save(actor, {
        revision: { id: randomUUID(), slug, definition, imported },
        remote: this.remotes.createEntity(slug, imported, credentials),
        expectedRevisionId: id,
      });
    }
    if (imported.trusted) await probeTcpPort(new URL(imported.interface.url));
    return fetched?.etag;
  }
}
