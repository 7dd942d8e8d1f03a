import { Task } from '@a2a-js/sdk';
import { buildMessage, getState } from '../support/a2a-client.js';
import { createEventPublisher, randomUUID, sleep } from '../support/agent-helpers.js';
import { BINDINGS, buildSendRequest, createSdkClient } from '../support/sdk-client.js';
import { ADMIN_KEY } from '../support/test-cluster.js';

/** The agents are serialized as source text, so they repeat these values as literals. */
const CHUNK_COUNT = 6;
const STREAMER_CHUNK_COUNT = 3000;
const RETRY_DELAY_MS = 150;

const isActive = (taskOrUpdate) => ['SUBMITTED', 'WORKING'].includes(getState(taskOrUpdate));

/** Returns the artifact texts that a task must end with, regardless of how many times it ran. */
export function getExpectedArtifactTexts({ name, agentType }) {
  if (agentType === 'streamer') return ['.'.repeat(STREAMER_CHUNK_COUNT)];
  const chunks = Array.from({ length: CHUNK_COUNT }, (_, index) => `${name}.${index} `).join('');
  return agentType === 'executor' ? [chunks] : [`plan for ${name}`, chunks];
}

/**
 * Registers the workload's agents.
 * @returns An `A2aClient` for each agent type:
 *
 * - `turn` uses the Turn API: a journaled step, an optional request for input and a streamed artifact.
 * - `executor` is a plain SDK executor that generates a new artifact ID in each run.
 * - `workflow` runs two `executor` steps in parallel, then a `turn` step.
 * - `streamer` emits a chunk every millisecond for over two leases, which keeps its row locked.
 */
export async function registerWorkloadAgents(cluster) {
  const definition = { attempts: 100 };
  const runTurn = async (turn) => {
    const [name, requiresInput] = turn.input.text.split(' ');
    await turn.step('plan', () => turn.artifact('plan', `plan for ${name}`));
    if (requiresInput) await turn.ask('Continue?');
    await turn.artifact(
      'report',
      (async function* () {
        for (let index = 0; index < 6; index++) yield await sleep(40, `${name}.${index} `);
      })(),
    );
  };
  const executeTask = async (context, eventBus) => {
    const publisher = createEventPublisher(context, eventBus);
    const name = context.userMessage.parts[0].content.value;
    const artifactId = randomUUID();
    publisher.publishTask('WORKING');
    for (let index = 0; index < 6; index++)
      publisher.publishChunk(artifactId, await sleep(40, `${name}.${index} `), index > 0);
    publisher.publishStatus('COMPLETED');
  };
  const turn = await cluster.registerInlineAgent(runTurn, definition);
  const executor = await cluster.registerExecutorAgent(executeTask, definition);
  const nameTemplate = '{{ input.text | split: " " | first }}';
  const steps = [
    ...['left', 'right'].map((id) => ({ id, agent: executor.slug, input: nameTemplate })),
    { id: 'join', agent: turn.slug, needs: ['left', 'right'], input: '{{ input.text }}' },
  ];
  const workflow = await cluster.registerWorkflowAgent(steps, ['join'], definition);
  const streamer = await cluster.registerInlineAgent(async (turn) => {
    async function* generateChunks() {
      for (let index = 0; index < 3000; index++) yield await sleep(1, '.');
    }
    await turn.artifact('dots', generateChunks());
  }, definition);
  return { turn, executor, workflow, streamer };
}

function createRecord(name, agentType, webhookEndpoint) {
  return {
    /** The first word of the task's first message, and of its children's. */
    name,
    agentType,
    webhookEndpoint,
    /** Every task ID that the server returned. There must be only one. */
    taskIds: new Set(),
    /** The task as returned at the end of each turn, unless it was streamed. */
    responses: [],
    /** `{ eventId, previousEventId, event }` for each event streamed. */
    streamedEvents: [],
    isFinished: false,
    lastError: undefined,
  };
}

/**
 * Runs tasks as a well-behaved client does: it retries with the same message ID and resumes
 * interrupted streams. It records every response for the checker.
 */
export class Workload {
  /** One record for each call of `runTask`; `createRecord` documents its fields. */
  records = [];
  /** Likewise, for `runStreamerTask`. */
  streamerRecords = [];
  sdkClients = new Map();
  /** Set this to make pending calls of `runTask` reject instead of retrying. */
  isStopped = false;

  /** @param agents The result of `registerWorkloadAgents`. */
  constructor(cluster, agents, webhookReceiver, random) {
    Object.assign(this, { cluster, agents, webhookReceiver, random });
  }

  /** Runs one task to its end, with a random agent type, request mode and optional webhook. */
  async runTask() {
    const { pickElement } = this.random;
    const agentType = pickElement(['turn', 'turn', 'executor', 'executor', 'workflow']);
    const requiresInput = agentType !== 'executor' && pickElement([true, false, false]);
    const hasWebhook = pickElement([true, false, false, false]);
    const webhookEndpoint = hasWebhook ? this.webhookReceiver.createEndpoint() : undefined;
    const record = createRecord(`t${this.records.length}`, agentType, webhookEndpoint);
    this.records.push(record);

    const mode = pickElement(['block', 'poll', 'stream', 'stream']);
    const configuration = {
      returnImmediately: mode === 'poll',
      taskPushNotificationConfig: record.webhookEndpoint && { url: record.webhookEndpoint.url },
    };
    const runTurn = (message) =>
      mode === 'stream'
        ? this.streamMessage(record, message, configuration)
        : this.sendMessage(record, message, configuration);
    await runTurn(buildMessage(requiresInput ? `${record.name} ask` : record.name));
    if (requiresInput) await runTurn(buildMessage('yes', { taskId: [...record.taskIds][0] }));
    record.isFinished = true;
  }

  /** Runs one task of the `streamer` agent to its end. */
  async runStreamerTask() {
    const record = createRecord(`s${this.streamerRecords.length}`, 'streamer');
    this.streamerRecords.push(record);
    await this.sendMessage(record, buildMessage(record.name), {});
    record.isFinished = true;
  }

  /** Sends `message` with the official client on a random binding, and polls until the turn ends. */
  async sendMessage(record, message, configuration) {
    const binding = this.random.pickElement(BINDINGS);
    let taskId;
    await this.retryUntilDone(record, async (agent) => {
      const client = await this.getSdkClient(agent, binding);
      const response = await (taskId
        ? client.getTask({ id: taskId })
        : client.sendMessage(buildSendRequest(message, {}, configuration)));
      const task = Task.toJSON(response);
      taskId = task.id;
      record.taskIds.add(taskId);
      if (isActive(task)) return false;
      record.responses.push(task);
      return true;
    });
  }

  /** Streams a turn, resuming with Last-Event-ID, which the official client does not support. */
  async streamMessage(record, message, configuration) {
    let lastEventId;
    await this.retryUntilDone(record, async (agent) => {
      const stream = await (lastEventId
        ? agent.subscribeToTask([...record.taskIds][0], { 'Last-Event-ID': String(lastEventId) })
        : agent.openStream('SendStreamingMessage', { message, configuration }));
      for (let event; (event = await stream.readEvent());) {
        if (event.task) record.taskIds.add(event.task.id);
        const eventId = stream.eventIds.at(-1);
        record.streamedEvents.push({ eventId, previousEventId: lastEventId, event });
        lastEventId = eventId;
        const taskOrUpdate = event.task ?? event.statusUpdate;
        if (taskOrUpdate && !isActive(taskOrUpdate)) {
          await stream.close().catch(() => {});
          return true;
        }
      }
      return false;
    });
  }

  /**
   * Calls `attempt` with the record's agent on a random API node until it returns true.
   * @throws If the workload is stopped first.
   */
  async retryUntilDone(record, attempt) {
    while (!this.isStopped) {
      const node = this.random.pickElement(this.cluster.apiNodes);
      try {
        if (node && (await attempt(this.agents[record.agentType].withNode(node)))) return;
      } catch (error) {
        record.lastError = error.message;
      }
      await sleep(RETRY_DELAY_MS);
    }
    throw new Error(`The workload was stopped before task ${record.name} finished`);
  }

  async getSdkClient({ url }, binding) {
    const cacheKey = `${url} ${binding}`;
    if (!this.sdkClients.has(cacheKey))
      this.sdkClients.set(cacheKey, await createSdkClient(url, ADMIN_KEY, binding));
    return this.sdkClients.get(cacheKey);
  }
}
