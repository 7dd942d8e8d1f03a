import type { FieldDefinition, FormSections, FormValues } from '../../components/form/types';
import type { Schemas } from '../../lib/api';
import { getAtPath } from '../../lib/object-path';

export type AgentKind = Schemas['Agent']['kind'];

export const AGENT_KINDS: Record<AgentKind, { title: string; description: string }> = {
  llm: { title: 'LLM', description: 'Instructions, a model and tools' },
  workflow: { title: 'Workflow', description: 'A graph of other agents' },
  remote: { title: 'Remote', description: 'An A2A agent that runs elsewhere' },
  module: { title: 'Module', description: 'Your own code, on the host' },
};

interface AgentFormContext {
  kind: AgentKind;
  /** The slugs to suggest in fields that reference another resource. */
  registeredSlugs: { agents: string[]; models: string[]; mcpServers: string[] };
  values: FormValues;
  isNew: boolean;
}

const MAX_SLUGS_IN_HINT = 6;

const CREDENTIAL_FIELDS_BY_TYPE: Record<string, FieldDefinition[]> = {
  apiKey: [{ path: 'key', label: 'API key', type: 'password' }],
  bearer: [{ path: 'token', label: 'Token', type: 'password' }],
  headers: [{ path: 'headers', label: 'Headers', type: 'json', placeholder: '{"X-Token": "…"}' }],
  oauth2: [
    { path: 'tokenUrl', label: 'Token URL' },
    { path: 'clientId', label: 'Client id' },
    { path: 'clientSecret', label: 'Client secret', type: 'password' },
    { path: 'scope', label: 'Scope' },
  ],
};

function formatSlugListHint(slugs: string[]): string {
  if (slugs.length === 0) return 'None is registered yet';
  const ellipsis = slugs.length > MAX_SLUGS_IN_HINT ? '…' : '';
  return `Separated by commas, from ${slugs.slice(0, MAX_SLUGS_IN_HINT).join(', ')}${ellipsis}`;
}

function prefixPaths(prefix: string, fields: FieldDefinition[]): FieldDefinition[] {
  return fields.map((field) => ({ ...field, path: `${prefix}.${field.path}` }));
}

function buildModuleFields({ registeredSlugs: { agents } }: AgentFormContext): FieldDefinition[] {
  return [
    { path: 'module', label: 'File', placeholder: 'researcher.mjs', hint: 'In BATON_AGENTS_DIR' },
    {
      path: 'agents',
      label: 'Agents that it calls',
      type: 'list',
      hint: formatSlugListHint(agents),
    },
  ];
}

function buildRemoteFields({ values }: AgentFormContext): FieldDefinition[] {
  const credentialType = String(getAtPath(values, 'config.credentials.type'));
  return [
    {
      path: 'url',
      label: 'URL',
      placeholder: 'https://agents.example.com/travel/',
      hint: 'The URL of the agent or of its agent card',
    },
    { path: 'endpoint', label: 'Endpoint', hint: 'Overrides the endpoint in the agent card' },
    {
      path: 'credentials.type',
      label: 'Credentials',
      discriminatorOf: 'config.credentials',
      type: 'select',
      options: Object.keys(CREDENTIAL_FIELDS_BY_TYPE),
      placeholder: 'None, or unchanged',
    },
    ...prefixPaths('credentials', CREDENTIAL_FIELDS_BY_TYPE[credentialType] ?? []),
  ];
}

function buildLlmFields({ registeredSlugs }: AgentFormContext): FieldDefinition[] {
  const { agents, models, mcpServers } = registeredSlugs;
  return [
    {
      path: 'model',
      label: 'Model',
      options: models,
      hint: models.length > 0 ? undefined : 'Register one under Models first',
    },
    { path: 'fallback', label: 'Fallback model', options: models },
    { path: 'instructions', label: 'Instructions', type: 'textarea' },
    { path: 'tools.mcp', label: 'MCP servers', type: 'list', hint: formatSlugListHint(mcpServers) },
    {
      path: 'tools.agents',
      label: 'Agents as tools',
      type: 'list',
      hint: formatSlugListHint(agents),
    },
    { path: 'maxSteps', label: 'Max steps', type: 'number', placeholder: '20' },
    { path: 'maxTokens', label: 'Max tokens per task', type: 'number', placeholder: '1000000' },
    { path: 'ask', label: 'May ask the caller', type: 'checkbox', defaultChecked: true },
    { path: 'reply', label: 'Returns a direct message', type: 'checkbox' },
    {
      path: 'schema',
      label: 'JSON Schema of the answer',
      type: 'json',
      hint: 'Without one, it answers in text',
    },
  ];
}

function buildWorkflowFields({ registeredSlugs: { agents } }: AgentFormContext): FieldDefinition[] {
  const stepFields: FieldDefinition[] = [
    { path: 'id', label: 'Id' },
    { path: 'agent', label: 'Agent', options: agents },
    { path: 'approval', label: 'Or a question to approve' },
    { path: 'needs', label: 'Needs', type: 'list' },
    { path: 'when', label: 'When', placeholder: 'steps.check.data.ok' },
    { path: 'forEach', label: 'For each', placeholder: 'input.files' },
    { path: 'retries', label: 'Retries', type: 'number', placeholder: '0' },
    {
      path: 'onFailure',
      label: 'On failure',
      type: 'select',
      options: ['fail', 'continue'],
      placeholder: 'By default, fail',
    },
    {
      path: 'input',
      label: 'Input',
      type: 'textarea',
      placeholder: 'By default, the output of its dependencies. Or a template: {{ input.text }}',
    },
  ];
  return [
    { path: 'steps', label: 'step', type: 'array', fields: stepFields },
    {
      path: 'output',
      label: 'Output',
      type: 'list',
      hint: 'The steps whose results are the artifacts',
    },
  ];
}

/** Each builder returns paths relative to the agent's `config`. */
const CONFIG_FIELD_BUILDERS: Record<AgentKind, (context: AgentFormContext) => FieldDefinition[]> = {
  module: buildModuleFields,
  remote: buildRemoteFields,
  llm: buildLlmFields,
  workflow: buildWorkflowFields,
};

export function buildAgentSections(context: AgentFormContext): FormSections {
  const { kind, isNew } = context;
  return {
    '': [
      { path: 'slug', label: 'Slug', disabled: !isNew, hint: 'Its name in URLs' },
      { path: 'name', label: 'Name' },
      {
        path: 'access',
        label: 'Access',
        type: 'select',
        options: ['private', 'hidden', 'public'],
        hint: 'Anyone may call a public agent',
      },
      { path: 'description', label: 'Description', fullWidth: true },
    ],
    [AGENT_KINDS[kind].title]: prefixPaths('config', CONFIG_FIELD_BUILDERS[kind](context)),
    Skills: [
      {
        path: 'skills',
        label: 'skill',
        type: 'array',
        fields: [
          { path: 'id', label: 'Id' },
          { path: 'name', label: 'Name' },
          { path: 'tags', label: 'Tags', type: 'list' },
          { path: 'description', label: 'Description', fullWidth: true },
        ],
      },
    ],
    Execution: [
      { path: 'concurrency', label: 'Concurrency', type: 'number', placeholder: 'No limit' },
      { path: 'attempts', label: 'Attempts', type: 'number', placeholder: '3' },
      { path: 'timeoutMs', label: 'Timeout in ms', type: 'number', placeholder: '86400000' },
    ],
  };
}
