import { MOCK_ORIGIN } from './mock-services.js';

/**
 * The root tasks of a fixture. Each scenario has:
 *
 * - `name`: prefixes the task's input and its effects at the mock services.
 * - `agent`, `client` (default `app`): the slug of the agent, and the name of the task's owner.
 * - `directives`: appended to the input; see the fixture's agents and `MockServices.generateReply`.
 * - `text`: replaces the input, for the remote agent.
 * - `recordedAnswers`: the answers that were sent before the upgrade.
 * - `recordedState`: the task's state in the fixture.
 * - `answers`: the answers to send after the upgrade.
 * - `expected`: for an unfinished task, its final `state` (default `COMPLETED`), `artifacts` as
 *   `[name, content]` pairs, failure `reason`, and the exact `effects` after the upgrade. Optionally,
 *   `messages` lists the status messages that are added to its history.
 */
const PARENT_RESULT = [
  'first done',
  'The agent "worker" failed: Broken',
  'The agent "reenabled" is disabled or deleted.',
].join(' | ');

const STEPS_ARTIFACTS = [
  ['draft', 'inside a step'],
  ['outline', 'inside an unfinished step'],
  [
    'result',
    {
      prices: [10, 20],
      error: { name: 'BusyError', message: 'Busy', code: 'E_BUSY' },
      caller: 'app',
    },
  ],
];

const buildWorkerOutcome = (result, effects) => ({ artifacts: [['result', result]], effects });

const MODULE_SCENARIOS = [
  { name: 'module-completed', agent: 'steps', recordedState: 'COMPLETED' },
  { name: 'module-failed', agent: 'worker', directives: 'fail', recordedState: 'FAILED' },
  { name: 'module-rejected', agent: 'worker', directives: 'reject', recordedState: 'REJECTED' },
  { name: 'module-reply', agent: 'worker', directives: 'reply', recordedState: 'COMPLETED' },
  { name: 'module-snapshot', agent: 'worker', directives: 'chunks', recordedState: 'COMPLETED' },
  { name: 'module-canceled', agent: 'worker', directives: 'block', recordedState: 'CANCELED' },
  { name: 'module-token-owner', agent: 'worker', client: 'token', recordedState: 'COMPLETED' },
  {
    name: 'module-running',
    agent: 'steps',
    directives: 'block',
    recordedState: 'WORKING',
    expected: { artifacts: STEPS_ARTIFACTS, effects: ['barrier'], messages: ['Outlined'] },
  },
  {
    name: 'module-suspended',
    agent: 'steps',
    directives: 'ask',
    recordedState: 'INPUT_REQUIRED',
    answers: ['yes'],
    expected: { artifacts: STEPS_ARTIFACTS, effects: [], messages: [] },
  },
  {
    name: 'module-deferred-question',
    agent: 'questions',
    recordedAnswers: ['Ada'],
    recordedState: 'INPUT_REQUIRED',
    answers: ['Oslo', 'Monday'],
    expected: { artifacts: [['letter', 'Ada: Oslo, Monday']], effects: [], messages: ['date?'] },
  },
  {
    name: 'module-auth-required',
    agent: 'worker',
    directives: 'auth',
    recordedState: 'AUTH_REQUIRED',
    answers: ['signed in'],
    expected: buildWorkerOutcome('module-auth-required done', []),
  },
  {
    name: 'module-second-turn',
    agent: 'turns',
    recordedAnswers: ['continue'],
    recordedState: 'WORKING',
    expected: buildWorkerOutcome(
      {
        child: 'child done',
        model: 'Answer to 1 message(s)',
        tool: 'lookup result',
        resourcePartCount: 1,
        promptRole: 'user',
      },
      ['barrier'],
    ),
  },
  {
    name: 'module-fatal-error',
    agent: 'fatal',
    client: 'no-budget',
    recordedState: 'INPUT_REQUIRED',
    answers: ['yes'],
    expected: {
      state: 'FAILED',
      reason: /budget/,
      artifacts: [
        [
          'errors',
          { errors: Array(2).fill({ name: 'CallError', fatal: true, state: 'TASK_STATE_FAILED' }) },
        ],
      ],
      effects: [],
    },
  },
  { name: 'executor-completed', agent: 'executor', recordedState: 'COMPLETED' },
  {
    name: 'executor-running',
    agent: 'executor',
    directives: 'block',
    recordedState: 'WORKING',
    expected: {
      artifacts: [
        ['draft', 'first turn'],
        ['result', 'executor-running block'],
      ],
      effects: ['barrier'],
    },
  },
  {
    name: 'executor-suspended',
    agent: 'executor',
    directives: 'ask',
    recordedState: 'INPUT_REQUIRED',
    answers: ['yes'],
    expected: {
      artifacts: [
        ['draft', 'first turn'],
        ['result', 'executor-suspended ask | yes'],
      ],
      effects: [],
    },
  },
  {
    name: 'parent-running',
    agent: 'parent',
    directives: 'ask block',
    recordedAnswers: ['one'],
    recordedState: 'WORKING',
    expected: buildWorkerOutcome(`${PARENT_RESULT} | last done one`, ['last barrier']),
  },
  {
    name: 'parent-suspended',
    agent: 'parent',
    directives: 'ask ask',
    recordedAnswers: ['one'],
    recordedState: 'INPUT_REQUIRED',
    answers: ['two'],
    expected: buildWorkerOutcome(`${PARENT_RESULT} | last done one two`, []),
  },
];

const SCHEDULING_SCENARIOS = [
  {
    name: 'queued',
    agent: 'worker',
    recordedState: 'SUBMITTED',
    expected: buildWorkerOutcome('queued done', ['work']),
  },
  {
    name: 'retry-delayed',
    agent: 'delayed',
    directives: 'retry',
    recordedState: 'WORKING',
    expected: buildWorkerOutcome('retry-delayed done', []),
  },
  {
    name: 'crashed-twice',
    agent: 'worker',
    directives: 'block',
    recordedState: 'WORKING',
    expected: buildWorkerOutcome('crashed-twice done', ['barrier']),
  },
  {
    name: 'concurrency-running',
    agent: 'limited',
    directives: 'block',
    recordedState: 'WORKING',
    expected: buildWorkerOutcome('concurrency-running done', ['barrier']),
  },
  {
    name: 'concurrency-throttled',
    agent: 'limited',
    recordedState: 'SUBMITTED',
    expected: buildWorkerOutcome('concurrency-throttled done', ['work']),
  },
];

const REMOTE_STORY = [['story', 'one two three']];

const REMOTE_SCENARIOS = [
  { name: 'remote-completed', agent: 'remote-bearer', text: 'hello', recordedState: 'COMPLETED' },
  {
    name: 'remote-running',
    agent: 'remote-api-key',
    text: 'slow',
    recordedState: 'WORKING',
    expected: { artifacts: REMOTE_STORY, effects: [] },
  },
  {
    name: 'remote-suspended',
    agent: 'remote-headers',
    text: 'ask',
    recordedState: 'INPUT_REQUIRED',
    answers: ['yes'],
    expected: {
      artifacts: [
        [/./, 'partial result'],
        ['echo', 'yes'],
      ],
      effects: ['send'],
    },
  },
  {
    name: 'remote-answered',
    agent: 'remote-oauth',
    text: 'ask',
    recordedAnswers: ['slow'],
    recordedState: 'WORKING',
    expected: { artifacts: [[/./, 'partial result'], ...REMOTE_STORY], effects: [] },
  },
  {
    name: 'remote-sending',
    agent: 'remote-bearer',
    text: 'hello',
    recordedState: 'WORKING',
    expected: { state: 'FAILED', reason: /outcome unknown/, artifacts: [], effects: [] },
  },
  {
    name: 'remote-sending-idempotent',
    agent: 'remote-idempotent',
    text: 'hello',
    recordedState: 'WORKING',
    expected: { artifacts: [['echo', 'hello']], effects: ['send'] },
  },
  {
    // Its `waitMs` of 1 hour elapses during the downtime, measured from the stored start of the outage.
    name: 'remote-unavailable',
    agent: 'remote-timeout',
    text: 'hello',
    recordedState: 'WORKING',
    expected: { state: 'FAILED', reason: /unavailable/, artifacts: [], effects: ['send'] },
  },
];

const buildLlmOutcome = (lastResults, effects) => ({
  artifacts: [
    ['answer', ['Invoice 7', 'Plan', 'lookup result', 'first done', ...lastResults].join(' | ')],
  ],
  effects,
});

const LLM_SCENARIOS = [
  { name: 'llm-completed', recordedState: 'COMPLETED' },
  {
    name: 'llm-running-response',
    directives: 'stream',
    recordedState: 'WORKING',
    expected: buildLlmOutcome([], ['model 2']),
  },
  {
    name: 'llm-running-tool',
    directives: 'charge',
    recordedState: 'WORKING',
    expected: {
      artifacts: [['answer', /^Invoice 7 \| Plan \| lookup result \| first done \| .*unknown/]],
      effects: ['model 3'],
    },
  },
  {
    name: 'llm-running-child',
    directives: 'block',
    recordedState: 'WORKING',
    expected: buildLlmOutcome(['last done'], ['last barrier', 'model 3']),
  },
  {
    // The third response exceeds `maxTokens` only if the tokens of the recorded two are counted.
    name: 'llm-token-limit',
    agent: 'assistant-limited',
    directives: 'loop',
    recordedState: 'WORKING',
    expected: { state: 'FAILED', reason: /maxTokens/, artifacts: [], effects: ['model 3'] },
  },
  {
    name: 'llm-suspended-approval',
    directives: 'refund',
    recordedState: 'INPUT_REQUIRED',
    answers: ['yes'],
    expected: buildLlmOutcome(['refund result'], ['model 3', 'tool refund']),
  },
  {
    name: 'llm-suspended-question',
    directives: 'question',
    recordedState: 'INPUT_REQUIRED',
    answers: ['Because'],
    expected: buildLlmOutcome(['Because'], ['model 3']),
  },
  {
    name: 'llm-suspended-child',
    directives: 'ask',
    recordedState: 'INPUT_REQUIRED',
    answers: ['yes'],
    expected: buildLlmOutcome(['last done yes'], ['model 3']),
  },
].map((scenario) => ({
  agent: 'assistant',
  fileUrl: `${MOCK_ORIGIN}/files/${scenario.name}`,
  ...scenario,
}));

/** The `report` step renders the stored outcome of each earlier step. */
const buildPipelineArtifacts = (approvalSummary, lastItem) => [
  ['each', 'a done'],
  ['each', lastItem],
  [
    'report',
    `a,b; skipped; failed: The agent "worker" failed: Broken; completed,completed; ${approvalSummary}`,
  ],
];

const WORKFLOW_SCENARIOS = [
  { name: 'workflow-completed', agent: 'pipeline', recordedState: 'COMPLETED' },
  { name: 'workflow-failed', agent: 'sequence', recordedState: 'FAILED' },
  {
    name: 'workflow-running',
    agent: 'pipeline',
    directives: 'block',
    recordedState: 'WORKING',
    expected: {
      artifacts: buildPipelineArtifacts('skipped', 'b done'),
      effects: ['b barrier'],
      messages: ['each completed', 'report started', 'report completed'],
    },
  },
  {
    name: 'workflow-suspended-child',
    agent: 'pipeline',
    directives: 'ask',
    recordedAnswers: ['yes'],
    recordedState: 'INPUT_REQUIRED',
    answers: ['blue'],
    expected: {
      artifacts: buildPipelineArtifacts('completed true yes', 'b done blue'),
      effects: [],
      messages: ['each completed', 'report started', 'report completed'],
    },
  },
  {
    name: 'workflow-suspended-approval',
    agent: 'pipeline',
    directives: 'approve',
    recordedState: 'INPUT_REQUIRED',
    answers: ['yes'],
    expected: {
      artifacts: buildPipelineArtifacts('completed true yes', 'b done'),
      effects: ['a work', 'b work'],
    },
  },
  {
    name: 'workflow-streamed-output',
    agent: 'streaming',
    directives: 'block',
    recordedState: 'WORKING',
    expected: {
      artifacts: [['first', 'first done']],
      effects: ['second barrier'],
      messages: ['second completed'],
    },
  },
  {
    // The recorded task is an operator's retry of a failed one, whose first step it has kept.
    name: 'workflow-retried',
    agent: 'sequence',
    directives: 'block',
    recordedState: 'WORKING',
    expected: {
      artifacts: [['second', 'second done']],
      effects: ['second barrier'],
      messages: ['second completed'],
    },
  },
];

/** Each has a push notification config whose first delivery succeeded and whose second failed. */
const WEBHOOK_SCENARIOS = [
  { name: 'webhook-finished-task', agent: 'steps', recordedState: 'COMPLETED' },
  { name: 'webhook-gone', agent: 'worker', recordedState: 'COMPLETED' },
  { name: 'webhook-anonymous', agent: 'public', client: 'anonymous', recordedState: 'COMPLETED' },
  { name: 'webhook-legacy', agent: 'worker', recordedState: 'COMPLETED', version: '0.3' },
  {
    name: 'webhook-suspended-task',
    agent: 'worker',
    directives: 'ask',
    recordedState: 'INPUT_REQUIRED',
    answers: ['yes'],
    expected: buildWorkerOutcome('webhook-suspended-task done yes', []),
  },
].map((scenario) => ({
  ...scenario,
  webhook: {
    url: `${MOCK_ORIGIN}/webhooks/${scenario.name}`,
    token: `token of ${scenario.name}`,
    authentication: { scheme: 'Bearer', credentials: `credentials-of-${scenario.name}` },
  },
}));

export const SCENARIOS = [
  ...MODULE_SCENARIOS,
  ...SCHEDULING_SCENARIOS,
  ...REMOTE_SCENARIOS,
  ...LLM_SCENARIOS,
  ...WORKFLOW_SCENARIOS,
  ...WEBHOOK_SCENARIOS,
];

/** The `SendMessage` parameters of a scenario's first message, or of the answer `text` to `taskId`. */
export function buildSendParams(scenario, { text, taskId } = {}) {
  const { name, directives, fileUrl, webhook } = scenario;
  const input = scenario.text ?? [name, directives].filter(Boolean).join(' ');
  const files = fileUrl && !taskId ? [{ url: fileUrl, filename: 'invoice.txt' }] : [];
  return {
    message: {
      messageId: `${name} ${text ?? 'input'}`,
      taskId,
      role: 'ROLE_USER',
      parts: [{ text: text ?? input }, ...files],
      metadata: { scenario: name },
    },
    configuration: { returnImmediately: true, taskPushNotificationConfig: webhook },
  };
}
