/** Registers an agent that calls the agent `child` with its input text and returns `Got <result>`. */
export function registerParentAgent(cluster, definition) {
  return cluster.registerInlineAgent(
    async (turn) => `Got ${(await turn.call('child', turn.input.text)).text}`,
    { agents: ['child'], ...definition },
  );
}

/** Registers or replaces the agent `child`. `run` is serialized as in `registerInlineAgent`. */
export function registerChildAgent(cluster, run, definition = {}) {
  return cluster.registerInlineAgent(run, definition, 'child');
}

/** Lists the states of the children of `parentId`, oldest first, without `TASK_STATE_`. */
export async function listChildStates(cluster, parentId) {
  const childTasks = await cluster.listChildTasks(parentId);
  return childTasks.map(({ state }) => state.replace('TASK_STATE_', ''));
}

/** Returns the status messages in `events` that the parent forwarded from a child. */
export function getForwardedMessages(events) {
  return events
    .map((event) => event.statusUpdate?.status.message)
    .filter((message) => message?.metadata?.via);
}

export const isForwardedEvent = (event) => getForwardedMessages([event]).length > 0;
