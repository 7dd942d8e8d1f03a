import type { Settings } from '../../infrastructure/config/settings.js';
import type { ProtocolVersion } from '../../protocol/versions.js';
import { type AgentDefinition, getCapabilities } from '../agent-definition.js';
import { getAgentUrl } from '../agent-url.js';
import { getEffectiveDefinition } from '../effective-definition.js';
import type { RegisteredAgent } from '../revision.js';
import type { CardSecurity } from './card-security.js';

export type AgentCardJson = ReturnType<typeof buildCard>;

/** Builds a card in the JSON format of A2A 1.0. An extended card is for authenticated callers. */
export function buildCard(
  agent: RegisteredAgent,
  security: CardSecurity,
  settings: Settings,
  isExtended: boolean,
) {
  const supportedInterfaces = listInterfaces(
    agent.slug,
    agent.revision.definition.protocolVersions,
    settings,
  );
  return { ...describeAgent(agent, isExtended), supportedInterfaces, ...security };
}

/** Returns the fields of a card other than its interfaces and security schemes. */
export function describeAgent({ slug, revision }: RegisteredAgent, isExtended: boolean) {
  const definition = getEffectiveDefinition(revision);
  const { name = slug } = definition;
  const description = definition.description || name;
  const skills = definition.skills.filter((skill) => isExtended || !skill.authenticatedOnly);
  return {
    name,
    description,
    version: definition.version,
    provider: definition.provider,
    documentationUrl: definition.documentationUrl,
    iconUrl: definition.iconUrl,
    capabilities: getCapabilities(definition),
    defaultInputModes: definition.defaultInputModes,
    defaultOutputModes: definition.defaultOutputModes,
    // A2A requires at least one skill.
    skills: (skills.length > 0 ? skills : [{ id: slug, name, description }]).map(toCardSkill),
  };
}

/** A2A 0.3 has no `tenant`, so a 0.3 client can reach only the default agent over gRPC. */
function listInterfaces(
  slug: string,
  versions: ProtocolVersion[],
  { publicUrl, grpcUrl, env }: Settings,
) {
  const url = getAgentUrl(publicUrl, slug);
  return versions.flatMap((protocolVersion) => {
    const tenant = protocolVersion === '0.3' ? undefined : slug;
    const supportsGrpc = grpcUrl && (tenant || slug === env.BATON_DEFAULT_AGENT);
    return [
      { url, protocolBinding: 'JSONRPC', protocolVersion },
      { url, protocolBinding: 'HTTP+JSON', protocolVersion },
      ...(supportsGrpc ? [{ url: grpcUrl, protocolBinding: 'GRPC', protocolVersion, tenant }] : []),
    ];
  });
}

/** A2A requires a name, a description and at least one tag for each skill. */
function toCardSkill(skill: AgentDefinition['skills'][number]) {
  const { id, name = id, examples, inputModes, outputModes } = skill;
  const tags = skill.tags?.length ? skill.tags : [id];
  return {
    id,
    name,
    description: skill.description || name,
    tags,
    examples,
    inputModes,
    outputModes,
  };
}
