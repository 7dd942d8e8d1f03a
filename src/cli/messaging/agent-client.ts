import * as sdk from '@a2a-js/sdk';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { CardImporter } from '../../agent-kinds/remote/card-import/card-importer.js';
import {
  RemoteAgentClient,
  type RemoteRequestOptions,
} from '../../agent-kinds/remote/remote-agent-client.js';
import { RemoteAgentError } from '../../agent-kinds/remote/remote-agent-error.js';
import { remoteConfigSchema } from '../../agent-kinds/remote/remote.config.js';
import { getErrorMessage } from '../../common/error-utils.js';
import { validateInput } from '../../common/validation.js';
import { parseEnvironment } from '../../infrastructure/config/environment.js';
import { Settings } from '../../infrastructure/config/settings.js';
import type { OutboundCredentials } from '../../infrastructure/outbound-http/credentials.js';
import { OutboundHttpService } from '../../infrastructure/outbound-http/outbound-http.service.js';
import { isInterrupted, isTerminalOrInterrupted } from '../../protocol/states.js';
import type {
  Message,
  SendResult,
  StreamResponse,
  Task,
  TaskStatus,
} from '../../protocol/types.js';

const POLL_INTERVAL_MS = 500;
/** How long polling continues through transient errors, counted from the last response. */
const OUTAGE_TIMEOUT_MS = 60_000;
/** How long after an answer an unchanged status is taken for the question that was answered. */
const STALE_STATUS_TIMEOUT_MS = 3000;

type StreamListener = (event: StreamResponse) => void;

/** Calls any A2A agent with the client for remote agents, so in any binding and either version. */
export class AgentClient {
  /** Fetches and verifies the agent's card. */
  static async connect(
    address: { url: string; endpoint?: string },
    credentials: OutboundCredentials | undefined,
    requestOptions: RemoteRequestOptions,
  ): Promise<AgentClient> {
    const env = parseEnvironment({});
    const outboundHttp = new OutboundHttpService(new Settings(env, '', ''));
    const config = validateInput(remoteConfigSchema, address);
    const cardImporter = new CardImporter(outboundHttp, config, credentials);
    const card = await cardImporter.verifyAndParseCard(await cardImporter.discoverCard());
    const remoteClient = new RemoteAgentClient(config, card, {
      outboundHttp,
      maxTaskBytes: env.BATON_MAX_TASK_BYTES,
      getCredentials: () => Promise.resolve(credentials),
    });
    return new AgentClient(remoteClient, requestOptions);
  }

  private constructor(
    private readonly remoteClient: RemoteAgentClient,
    private readonly requestOptions: RemoteRequestOptions,
  ) {}

  get agentName(): string | undefined {
    return this.remoteClient.imported.profile.name;
  }

  /**
   * Resolves when the turn has ended. Stream events only report progress: the result is fetched
   * with `GetTask`, so a stream that breaks after its first event loses nothing.
   */
  async sendMessage(message: Message, onEvent: StreamListener): Promise<SendResult> {
    const { streaming } = this.remoteClient.imported;
    const configuration = { returnImmediately: !streaming };
    const request = sdk.SendMessageRequest.fromJSON({ message, configuration });
    let taskId: string | undefined;
    let staleStatus: TaskStatus | undefined;
    try {
      for await (const payload of this.remoteClient.sendMessage(request, this.requestOptions)) {
        const event = sdk.StreamResponse.toJSON({ payload }) as StreamResponse;
        onEvent(event);
        if ('message' in event) return event;
        if ('task' in event) {
          const { status } = event.task;
          // The immediate response to an answer may show the task as it was before the answer.
          if (!streaming && message.taskId && isInterrupted(status.state)) staleStatus = status;
          else if (!streaming && isTerminalOrInterrupted(status.state)) return event;
          taskId = event.task.id;
        } else if ('statusUpdate' in event) {
          taskId = event.statusUpdate.taskId;
          if (isTerminalOrInterrupted(event.statusUpdate.status.state)) break;
        } else {
          taskId = event.artifactUpdate.taskId;
        }
      }
    } catch (error) {
      if (!taskId) throw error;
    }
    if (!taskId) throw new Error('The agent returned neither a task nor a message');
    return { task: await this.pollTask(taskId, onEvent, staleStatus) };
  }

  async getTask(id: string): Promise<Task> {
    return sdk.Task.toJSON(await this.remoteClient.getTask(id, this.requestOptions)) as Task;
  }

  /** Polls until the task is in a terminal or an interrupted state. */
  private async pollTask(
    id: string,
    onEvent: StreamListener,
    staleStatus?: TaskStatus,
  ): Promise<Task> {
    const staleDeadline = Date.now() + STALE_STATUS_TIMEOUT_MS;
    let deadline = Date.now() + OUTAGE_TIMEOUT_MS;
    while (true) {
      try {
        const task = await this.getTask(id);
        const isStale = Date.now() < staleDeadline && isDeepStrictEqual(task.status, staleStatus);
        if (isTerminalOrInterrupted(task.status.state) && !isStale) return task;
        onEvent({ task });
        deadline = Date.now() + OUTAGE_TIMEOUT_MS;
      } catch (error) {
        const isTransient = error instanceof RemoteAgentError && error.isTransient;
        if (!isTransient || Date.now() >= deadline) {
          const reason = getErrorMessage(error);
          throw new Error(`Task ${id} may still be running, but polling it failed: ${reason}`, {
            cause: error,
          });
        }
      }
      await sleep(POLL_INTERVAL_MS);
    }
  }
}
