import type { Utterance } from '../../sdk/generation.js';
import type { Turn } from '../../sdk/turn.js';
import { type AgentKind, type Dependency, toDependencies } from '../agent-kind.js';
import { buildHistoryMessages } from './history.js';
import { type LlmConfig, llmConfigSchema, toAgentEntry, toServerEntry } from './llm.config.js';
import { ToolExecutor } from './tool-executor.js';

const ANSWER_ARTIFACT_NAME = 'answer';

/** An agent that is defined by instructions, a model and tools. */
export const llmKind: AgentKind<LlmConfig> = {
  configSchema: llmConfigSchema,

  listDependencies({ model, fallback, tools: { mcp = [], agents = [] } }) {
    const models = Object.entries({ model, fallback }).flatMap(([name, slug]): Dependency[] =>
      slug ? [{ kind: 'model', slug, field: `config.${name}` }] : [],
    );
    return [
      ...models,
      ...toDependencies(
        'mcp-server',
        'config.tools.mcp',
        mcp.map((entry) => toServerEntry(entry).server),
      ),
      ...toDependencies(
        'agent',
        'config.tools.agents',
        agents.map((entry) => toAgentEntry(entry).agent),
      ),
    ];
  },

  /** Any check beyond the schema and the dependencies would require a paid request. */
  validateConfig: () => Promise.resolve(),
  load: (config) => Promise.resolve({ run: (turn) => runToolLoop(turn, config) }),
};

async function runToolLoop(turn: Turn, config: LlmConfig): Promise<void> {
  const { model, fallback, instructions, schema, temperature, maxOutputTokens, reply } = config;
  const { maxSteps, maxTokens, memory } = config;
  // A direct reply is possible only while the task has emitted no event.
  if (!reply) await turn.progress();
  const [previousTasks, toolExecutor] = await Promise.all([
    turn.conversation(memory.tasks),
    ToolExecutor.create(turn, config),
  ]);
  const transcript: Utterance[] = [
    ...buildHistoryMessages(previousTasks, memory.characters),
    { role: 'user', parts: turn.input.message.parts },
  ];
  const stream = reply || schema ? undefined : ANSWER_ARTIFACT_NAME;
  const tools = toolExecutor.toolDefinitions;
  const request = { model, fallback, instructions, schema, temperature, maxOutputTokens, stream };

  for (let stepCount = 1, tokenCount = 0; ; stepCount++) {
    const response = await turn.generate({ ...request, transcript, tools });
    if (response.toolCalls.length === 0) {
      const answer = schema ? { data: response.data } : response.text;
      if (reply) await turn.reply(answer);
      else if (schema) await turn.artifact(ANSWER_ARTIFACT_NAME, answer);
      return;
    }
    if (stepCount >= maxSteps)
      throw new Error(
        `The model produced no final answer within the limit of ${maxSteps} steps (maxSteps).`,
      );
    tokenCount += response.tokens;
    if (tokenCount >= maxTokens)
      throw new Error(`The task has used up its budget of ${maxTokens} tokens (maxTokens).`);
    const results = response.toolCalls.map((call, index) =>
      toolExecutor.executeToolCall(call, `${stepCount}.${index}`),
    );
    transcript.push(response.utterance, ...(await Promise.all(results)));
  }
}
