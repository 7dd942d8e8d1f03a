import type { AgentKind } from '../agent-kind.js';
import { RemoteAgentClient } from './remote-agent-client.js';
import { RemoteRun } from './remote-run.js';
import { type RemoteConfig, remoteConfigSchema } from './remote.config.js';

/** A proxy for an A2A agent on another server. */
export const remoteKind: AgentKind<RemoteConfig> = {
  configSchema: remoteConfigSchema,
  hasCleanUp: true,
  inheritsOnlySteps: true,

  /** The import of the card has already validated the config. */
  validateConfig: () => Promise.resolve(),

  load(config, context) {
    if (!context.imported)
      throw new Error(`Revision ${context.revisionId} of a remote agent has no imported card`);
    const client = new RemoteAgentClient(config, context.imported, context);
    return Promise.resolve({
      run: (turn) => new RemoteRun(client, turn).run(),
      cleanUp: (turn) => new RemoteRun(client, turn).cancelRemoteTask(),
    });
  },
};
