import { buildToolName } from '../protocol/tool-names.js';
import type { SkillTool } from '../sdk/calls.js';
import type { AgentDefinition } from './agent-definition.js';
import { getEffectiveDefinition } from './effective-definition.js';
import type { RegisteredAgent } from './revision.js';

type Skill = Partial<AgentDefinition['skills'][number]>;

/**
 * Returns one tool for each skill, or a single tool for an agent without skills.
 *
 * @param hasGrant Whether to include the skills that are `authenticatedOnly`.
 */
export function listSkillTools(
  { slug, revision }: RegisteredAgent,
  hasGrant: boolean,
): SkillTool[] {
  const definition = getEffectiveDefinition(revision);
  const { name = slug } = definition;
  const skills: Skill[] = definition.skills.filter((skill) => hasGrant || !skill.authenticatedOnly);
  return (skills.length > 0 ? skills : [{}]).map((skill) => {
    const title = skill.id === undefined ? name : `${name}: ${skill.name ?? skill.id}`;
    return {
      name: buildToolName(slug, skill.id),
      title,
      description: buildToolDescription(title, skill, definition),
      agent: slug,
      skillId: skill.id,
    };
  });
}

function buildToolDescription(title: string, skill: Skill, definition: AgentDefinition): string {
  const lines = [
    title,
    skill.description || definition.description,
    formatList('Tags', skill.tags),
    formatList('Examples', skill.examples),
    formatList('Takes', skill.inputModes ?? definition.defaultInputModes),
    formatList('Gives', skill.outputModes ?? definition.defaultOutputModes),
  ];
  return lines.filter(Boolean).join('\n');
}

/** @returns `undefined` if the list is empty or holds only the wildcard media type. */
function formatList(label: string, items: string[] = []): string | undefined {
  if (items.length === 0 || items.join() === '*/*') return undefined;
  return `${label}: ${items.join('; ')}`;
}
