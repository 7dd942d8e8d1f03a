import type { ImportedCard } from '../agent-kinds/remote/card-import/card-importer.js';
import type { AgentDefinition } from './agent-definition.js';
import type { Revision } from './revision.js';

const effectiveDefinitions = new WeakMap<Revision, AgentDefinition>();

/**
 * Returns a revision's definition as callers see it. For a remote agent, each field that the admin
 * left at its default comes from the imported card.
 */
export function getEffectiveDefinition(revision: Revision): AgentDefinition {
  const { definition, imported } = revision;
  if (!imported) return definition;
  let effective = effectiveDefinitions.get(revision);
  if (!effective) {
    effective = mergeImportedCard(definition, imported);
    effectiveDefinitions.set(revision, effective);
  }
  return effective;
}

function mergeImportedCard(
  definition: AgentDefinition,
  { profile: card }: ImportedCard,
): AgentDefinition {
  const { version } = definition;
  return {
    ...definition,
    name: definition.name ?? card.name,
    description: definition.description ?? card.description,
    version: version === '1.0.0' ? (card.version ?? version) : version,
    provider: definition.provider ?? card.provider,
    documentationUrl: definition.documentationUrl ?? card.documentationUrl,
    iconUrl: definition.iconUrl ?? card.iconUrl,
    skills: definition.skills.length > 0 ? definition.skills : card.skills,
    defaultInputModes: selectModes(definition.defaultInputModes, card.defaultInputModes),
    defaultOutputModes: selectModes(definition.defaultOutputModes, card.defaultOutputModes),
    capabilities: {
      extensions: card.extensions.length > 0 ? card.extensions : undefined,
      ...definition.capabilities,
    },
  };
}

function selectModes(configuredModes: string[], cardModes = configuredModes): string[] {
  return configuredModes.join() === '*/*' ? cardModes : configuredModes;
}
