import { type AgentCard, canonicalizeAgentCard } from '@a2a-js/sdk';
import { Injectable } from '@nestjs/common';
import { stringify } from 'safe-stable-stringify';
import { getAcceptedSchemes } from '../../auth/credentials.js';
import { IdentityProviderService } from '../../auth/oidc/identity-provider.service.js';
import { NotSupportedError, UnavailableError } from '../../common/errors.js';
import { Settings } from '../../infrastructure/config/settings.js';
import type { ProtocolVersion } from '../../protocol/versions.js';
import { AgentAccessService } from '../agent-access.service.js';
import { getCapabilities } from '../agent-definition.js';
import type { AgentRequestContext } from '../agent-request-context.js';
import type { RegisteredAgent } from '../revision.js';
import { type CardSignature, SigningKeyService } from '../signing/signing-key.service.js';
import { type AgentCardJson, buildCard } from './agent-card.js';
import { buildCardSecurity } from './card-security.js';
import { toLegacyCard } from './legacy-card.js';

export type Signed<T> = T & { signatures?: CardSignature[] };

/** Builds and signs agent cards. */
@Injectable()
export class AgentCardService {
  constructor(
    private readonly agentAccess: AgentAccessService,
    private readonly identityProvider: IdentityProviderService,
    private readonly signingKeys: SigningKeyService,
    private readonly settings: Settings,
  ) {}

  /** A 0.3 card is signed with all its fields, because the 1.0 canonical form omits its URL. */
  async getPublicCard(agent: RegisteredAgent, version: ProtocolVersion): Promise<Signed<object>> {
    const card = this.createCard(agent, false);
    if (version === '1.0') return this.signCard(agent, card, canonicalizeCard(card));
    const legacyCard = await toLegacyCard(card);
    return this.signCard(agent, legacyCard, stringify(legacyCard));
  }

  /** A 0.3 card is not signed: the transport converts it, which would invalidate the signature. */
  async getExtendedCard(
    { agent, principal }: AgentRequestContext,
    version: ProtocolVersion,
  ): Promise<Signed<AgentCardJson>> {
    if (!agent.enabled || !getCapabilities(agent.revision.definition).extendedAgentCard) {
      throw new NotSupportedError(
        'extended-card-not-supported',
        `The agent "${agent.slug}" has no extended card.`,
      );
    }
    this.agentAccess.requireGrant(agent, principal);
    const card = this.createCard(agent, true);
    return version === '1.0' ? this.signCard(agent, card, canonicalizeCard(card)) : card;
  }

  private createCard(agent: RegisteredAgent, isExtended: boolean): AgentCardJson {
    const { env } = this.settings;
    const { definition } = agent.revision;
    // Discovery is not awaited, so an unavailable provider delays no card. Later cards use its result.
    if (env.BATON_OIDC_ISSUER) this.identityProvider.discoverProvider().catch(() => {});
    const security = buildCardSecurity(
      agent.slug,
      getAcceptedSchemes(env, definition.securitySchemes),
      this.identityProvider.metadata,
      env,
    );
    if (definition.access === 'public') {
      return buildCard(
        agent,
        { securitySchemes: security.securitySchemes },
        this.settings,
        isExtended,
      );
    }
    if (security.securityRequirements.length === 0) {
      throw new UnavailableError(
        'identity-provider-unavailable',
        "This agent's identity provider is unavailable.",
      );
    }
    return buildCard(agent, security, this.settings, isExtended);
  }

  private async signCard<T extends object>(
    agent: RegisteredAgent,
    card: T,
    payload: string,
  ): Promise<Signed<T>> {
    if (!agent.revision.definition.signCard) return card;
    return { ...card, signatures: [await this.signingKeys.signPayload(payload)] };
  }
}

/** Takes the plain JSON form, because canonicalizing the SDK's typed form drops security schemes. */
function canonicalizeCard(card: AgentCardJson): string {
  return canonicalizeAgentCard(card as unknown as AgentCard);
}
