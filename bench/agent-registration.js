/** Registers the agents that only Baton can run. */
import assert from 'node:assert/strict';
import { buildMessage, sendMessage } from './clients.js';

/** Registers `bench/agents/<slug>.mjs`. */
export function registerModuleAgent(node, slug) {
  return node.callAdminApi('PUT', `agents/${slug}`, {
    kind: 'module',
    config: { module: `bench/agents/${slug}.mjs` },
  });
}

/** Registers the agent `llm`, which streams as many tokens as the number in its message. */
export async function registerLlmAgent(node, llmProvider, api) {
  await node.callAdminApi('PUT', 'models/paced', {
    api,
    baseUrl: `${llmProvider.url}/paced/v1`,
    model: 'm',
  });
  await node.callAdminApi('PUT', 'agents/llm', { kind: 'llm', config: { model: 'paced' } });
}

/**
 * Registers a workflow whose last step must output the workflow's input.
 * @returns A function that runs the workflow and verifies its output.
 */
export async function registerWorkflow(node, slug, steps) {
  const config = { steps, output: [steps.at(-1).id] };
  await node.callAdminApi('PUT', `agents/${slug}`, { kind: 'workflow', config });
  return async (text = 'hello') => {
    const task = await sendMessage(node, slug, buildMessage(text));
    assert.equal(task.status.state, 'TASK_STATE_COMPLETED');
    assert.equal(task.artifacts[0].parts[0].text, text);
  };
}
