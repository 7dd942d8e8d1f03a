import { MOCK_ORIGIN, REMOTE_URL } from './mock-services.js';

const HOUR_MS = 3_600_000;

const buildOAuthClient = (name) => ({
  tokenUrl: `${MOCK_ORIGIN}/token`,
  clientId: `${name}-client`,
  clientSecret: `${name}-client-secret`,
});

const buildModuleAgent = (name, agents, settings) => ({
  kind: 'module',
  config: { module: `${name}.mjs`, agents },
  ...settings,
});

const buildRemoteAgent = (config) => ({ kind: 'remote', config: { url: REMOTE_URL, ...config } });

const buildLlmAgent = (config) => ({
  kind: 'llm',
  config: {
    model: 'model',
    instructions: 'Be brief.',
    tools: { mcp: [{ server: 'tools', approve: ['refund'] }], agents: ['worker'] },
    ...config,
  },
});

const buildWorkflow = (steps, output) => ({ kind: 'workflow', config: { steps, output } });

/** Liquid templates for the two parts of a workflow's input, `<scenario> [directive]`. */
const SCENARIO = '{{ input.text | split: " " | first }}';
const DIRECTIVE = '{{ input.text | split: " " | slice: 1 | join }}';

/** Every field that is hashed into a step's key is set in at least one of these steps. */
const PIPELINE_STEPS = [
  { id: 'list', agent: 'worker', input: `${SCENARIO}/list list`, attach: ['input'] },
  { id: 'never', agent: 'worker', needs: ['list'], when: 'steps.list.data.items.size > 2' },
  { id: 'optional', agent: 'worker', input: `${SCENARIO}/optional fail`, onFailure: 'continue' },
  {
    id: 'gate',
    needs: ['list', 'optional'],
    when: 'input.text contains " ask" or input.text contains " approve"',
    approval: 'Process {{ steps.list.data.items.size }} items?',
  },
  {
    id: 'each',
    agent: 'worker',
    needs: ['list', 'optional', 'gate'],
    forEach: 'steps.list.data.items',
    parallel: 1,
    retries: 1,
    backoffMs: 10,
    timeoutMs: 24 * HOUR_MS,
    input: `${SCENARIO}/{{ item }}{% if index == 1 %} fail-once ${DIRECTIVE}{% endif %}`,
  },
  {
    id: 'report',
    agent: 'echo',
    needs: ['each', 'never'],
    input: [
      '{{ steps.list.data.items | join: "," }}',
      '{{ steps.never.state }}',
      '{{ steps.optional.state }}: {{ steps.optional.error }}',
      '{{ steps.each.items | map: "state" | join: "," }}',
      '{{ steps.gate.state }}{% if steps.gate.data %} {{ steps.gate.data.approved }} {{ steps.gate.data.comment }}{% endif %}',
    ].join('; '),
  },
];

const buildTwoSteps = (directive) => [
  { id: 'first', agent: 'worker', input: `${SCENARIO}/first` },
  { id: 'second', agent: 'worker', needs: ['first'], input: `${SCENARIO}/second ${directive}` },
];

/** The `[path, body]` of each admin API `PUT` that the recorder sends, in order. */
export const CONFIGURATION = [
  ['groups/on-call', { role: 'operator', agents: ['worker'] }],
  [
    'models/model',
    {
      api: 'openai-chat',
      baseUrl: `${MOCK_ORIGIN}/model/v1`,
      model: 'mock',
      apiKey: 'model-api-key',
      headers: { 'x-model-secret': 'model-header-secret' },
      prices: { input: 1000, output: 2000 },
    },
  ],
  [
    'mcp-servers/tools',
    {
      url: `${MOCK_ORIGIN}/mcp`,
      headers: { 'x-mcp-secret': 'mcp-header-secret' },
      oauth: buildOAuthClient('mcp'),
    },
  ],
  ['agents/worker', buildModuleAgent('worker')],
  ['agents/worker', buildModuleAgent('worker', undefined, { description: 'Second revision' })],
  ['agents/echo', buildModuleAgent('echo')],
  ['agents/reenabled', buildModuleAgent('worker')],
  ['agents/delayed', buildModuleAgent('worker', undefined, { backoffMs: HOUR_MS })],
  ['agents/limited', buildModuleAgent('worker', undefined, { concurrency: 1 })],
  [
    'agents/public',
    buildModuleAgent('worker', undefined, {
      access: 'public',
      capabilities: { pushNotifications: true },
    }),
  ],
  ['agents/steps', buildModuleAgent('steps')],
  ['agents/questions', buildModuleAgent('questions')],
  ['agents/turns', buildModuleAgent('turns', ['worker'])],
  ['agents/parent', buildModuleAgent('parent', ['worker', 'reenabled'])],
  ['agents/executor', buildModuleAgent('executor')],
  ['agents/assistant', buildLlmAgent()],
  ['agents/assistant-limited', buildLlmAgent({ maxTokens: 300 })],
  ['agents/fatal', buildModuleAgent('fatal', ['assistant'])],
  [
    'agents/remote-bearer',
    buildRemoteAgent({ credentials: { type: 'bearer', token: 'remote-token' } }),
  ],
  [
    'agents/remote-api-key',
    buildRemoteAgent({ credentials: { type: 'apiKey', key: 'remote-key' } }),
  ],
  [
    'agents/remote-headers',
    buildRemoteAgent({
      credentials: { type: 'headers', headers: { 'x-remote-secret': 'remote-header-secret' } },
    }),
  ],
  [
    'agents/remote-oauth',
    buildRemoteAgent({ credentials: { type: 'oauth2', ...buildOAuthClient('remote') } }),
  ],
  ['agents/remote-idempotent', buildRemoteAgent({ idempotent: true })],
  ['agents/remote-timeout', buildRemoteAgent({ idempotent: true, waitMs: HOUR_MS })],
  ['agents/pipeline', buildWorkflow(PIPELINE_STEPS, ['each', 'report'])],
  ['agents/streaming', buildWorkflow(buildTwoSteps(DIRECTIVE), ['first'])],
  ['agents/sequence', buildWorkflow(buildTwoSteps(`fail-once ${DIRECTIVE}`), ['second'])],
];

/** Replaces `pipeline` after its tasks have started. They must finish on their own revision. */
export const PIPELINE_REPLACEMENT = buildWorkflow([{ id: 'other', agent: 'echo' }], ['other']);
