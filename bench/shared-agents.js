/** The SDK executors that both Baton and the peer run, as paths from the checkout, by slug. */
export const SHARED_AGENTS = {
  echo: 'examples/task-echo.mjs',
  'webhook-echo': 'examples/task-echo.mjs',
  chunks: 'bench/agents/chunks.mjs',
  'multi-turn': 'bench/agents/multi-turn.mjs',
};
