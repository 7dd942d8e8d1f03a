import { AgentCard } from '@a2a-js/sdk';
import { LegacyRestTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import { type A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';
import type { AgentCardJson } from './agent-card.js';

/** Converts a card to A2A 0.3. It keeps `supportedInterfaces` for 1.0 clients that send no version. */
export async function toLegacyCard(card: AgentCardJson): Promise<object> {
  // The SDK exports this conversion only as part of a transport.
  const requestHandler = { getAuthenticatedExtendedAgentCard: () => AgentCard.fromJSON(card) };
  const transport = new LegacyRestTransportHandler(requestHandler as unknown as A2ARequestHandler);
  const legacyCard = await transport.getAuthenticatedExtendedAgentCard(new ServerCallContext());
  return {
    ...legacyCard,
    capabilities: { ...legacyCard.capabilities, stateTransitionHistory: true },
    supportedInterfaces: card.supportedInterfaces,
  };
}
