import { recordCheckpoint, waitAtBarrier } from '../../support/agent-helpers.js';
import { useTestCluster } from '../../support/test-cluster.js';

/**
 * Starts a cluster for the enclosing file, with these agents for workflow steps:
 *
 * - `checkpoint` records a checkpoint named by its input text, then returns the text. If the text
 *   starts with `barrier`, it waits at that barrier.
 * - `echo-parts` returns the parts of its input message.
 */
export function useWorkflowCluster(env = { BATON_SLOTS: '4' }) {
  const cluster = useTestCluster(env);
  beforeAll(async () => {
    await cluster.registerInlineAgent(
      async ({ input: { text } }) => {
        await (text.startsWith('barrier') ? waitAtBarrier(text) : recordCheckpoint(text));
        return text;
      },
      {},
      'checkpoint',
    );
    await cluster.registerInlineAgent(async (turn) => turn.input.message.parts, {}, 'echo-parts');
  });
  return cluster;
}

/** Builds a step that, unless `fields` overrides it, sends its `id` to the agent `checkpoint`. */
export const buildStep = (id, fields) => ({ id, agent: 'checkpoint', input: id, ...fields });

/** Formats each of the workflow's own stage messages as `<step ID> <state>`. */
export const summarizeStages = (messages) =>
  messages.flatMap(({ metadata }) =>
    metadata?.stage && !metadata.via ? `${metadata.stage.id} ${metadata.stage.state}` : [],
  );
