import * as sdk from '@a2a-js/sdk';
import {
  type AgentExecutionEvent,
  type AgentExecutor,
  type ExecutionEventBus,
  RequestContext,
  ServerCallContext,
} from '@a2a-js/sdk/server';
import { LRUCache } from 'lru-cache';
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { getErrorMessage } from '../../common/error-utils.js';
import { logger } from '../../common/logger.js';
import { toSdkMessage, toSdkTask } from '../../protocol/sdk-converters.js';
import type { Task } from '../../protocol/types.js';
import type { Turn } from '../../sdk/turn.js';
import type { LoadedAgent } from '../agent-kind.js';
import { ExecutorEventForwarder } from './executor-event-forwarder.js';

/**
 * - `cancel-requested`: `cancelTask` has been called with the task's ID, to stop a run.
 * - `id-unusable`: the executor also canceled a later run with that ID.
 */
type StopState = 'cancel-requested' | 'id-unusable';

/** Adapts an unmodified `AgentExecutor` of the official A2A SDK to the `Turn` interface. */
export function adaptExecutor(executor: AgentExecutor): LoadedAgent {
  // Executors often store canceled task IDs and check them later. If a run only lost its lease, the
  // next run then cancels itself. That run is repeated with an ID that the executor has not seen.
  const stopStates = new LRUCache<string, StopState>({ max: 10_000 });
  return {
    recordsNoSteps: true,
    async run(turn) {
      let references: Task[] | undefined;
      if (turn.latest.message.referenceTaskIds?.length) {
        references = await turn.references();
        turn.signal.throwIfAborted();
      }
      const previousTask = turn.previous();
      const stopState = stopStates.get(turn.taskId);
      const taskId = stopState === 'id-unusable' ? randomUUID() : turn.taskId;
      const forwarder = new ExecutorEventForwarder(turn, previousTask);
      if (stopState === 'cancel-requested') {
        forwarder.onCanceled = () => {
          stopStates.set(taskId, 'id-unusable');
          turn.postpone(0);
        };
      }
      const context = buildRequestContext(turn, taskId, previousTask, references);
      const bus = new ForwardingEventBus(forwarder);

      // `cancelTask` is the only way to stop an executor, and makes it publish "canceled". That
      // state would be wrong after a timeout or a requeue, so the bus is disconnected first.
      const stopExecutor = () => {
        bus.forwarder = undefined;
        stopStates.set(turn.taskId, stopState ?? 'cancel-requested');
        void cancelExecutorTask(executor, taskId, bus);
      };
      turn.onStop(stopExecutor);
      try {
        await new Promise<void>((resolve, reject) => {
          bus.onFinished = resolve;
          Promise.resolve(executor.execute(context, bus)).then(resolve, reject);
        });
      } finally {
        turn.onStop(undefined);
        bus.forwarder = undefined;
      }
      await forwarder.finishTurn();
    },
  };
}

class ForwardingEventBus extends EventEmitter implements ExecutionEventBus {
  onFinished?: () => void;

  constructor(public forwarder: ExecutorEventForwarder | undefined) {
    super();
  }

  publish(event: AgentExecutionEvent): void {
    this.forwarder?.forwardEvent(event);
    this.emit('event', event);
  }

  finished(): void {
    this.onFinished?.();
    this.emit('finished');
  }
}

async function cancelExecutorTask(
  executor: AgentExecutor,
  taskId: string,
  bus: ForwardingEventBus,
): Promise<void> {
  try {
    await executor.cancelTask(taskId, bus);
  } catch (error) {
    logger.warn({ taskId, reason: getErrorMessage(error) }, "An executor's cancelTask failed");
  }
}

/** Avoids the deep copy in `RequestContext`'s constructor. The real request is already a copy. */
const PLACEHOLDER_REQUEST = { message: {} } as sdk.SendMessageRequest;

/** As in the SDK's server, the context of a later turn has the task with the new message added. */
function buildRequestContext(
  { latest, caller, contextId }: Turn,
  taskId: string,
  previousTask: Task | undefined,
  references: Task[] | undefined,
): RequestContext {
  const { message, metadata, acceptedOutputModes } = latest;
  const request = sdk.SendMessageRequest.fromJSON({
    metadata,
    configuration: { acceptedOutputModes },
  });
  request.message = toSdkMessage(message);
  const context = new RequestContext(
    PLACEHOLDER_REQUEST,
    taskId,
    contextId,
    new ServerCallContext({
      user: { isAuthenticated: caller !== undefined, userName: caller?.id ?? '' },
      requestedVersion: latest.version,
      requestedExtensions: latest.extensions,
    }),
    previousTask &&
      toSdkTask({ ...previousTask, history: [...(previousTask.history ?? []), message] }),
    references?.map(toSdkTask),
  );
  return Object.assign(context, { request });
}
