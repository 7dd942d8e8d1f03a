import { useMockLlmProvider } from '../../support/mock-llm-provider.js';
import { useTestCluster } from '../../support/test-cluster.js';

/**
 * Starts a cluster and a mock LLM provider for the enclosing file, and registers the agent
 * `uppercase` for use as a tool.
 * @param env Environment variables for the cluster.
 */
export function useLlmFixture(env) {
  const baton = useTestCluster(env);
  const llmProvider = useMockLlmProvider();
  beforeAll(() =>
    baton.registerInlineAgent(async (turn) => turn.input.text.toUpperCase(), {}, 'uppercase'),
  );

  /**
   * Registers a model that follows `script`, and an LLM agent that uses it.
   * @returns `{ agent, modelSlug, requests }`, where `requests` accumulates what the model receives.
   */
  async function registerScriptedAgent(script, agentConfig, modelSettings) {
    const { slug, requests } = await baton.registerModel(llmProvider, script, modelSettings);
    const config = { model: slug, instructions: 'Be brief.', ...agentConfig };
    return { agent: await baton.registerLlmAgent(config), modelSlug: slug, requests };
  }

  return { baton, llmProvider, registerScriptedAgent };
}
