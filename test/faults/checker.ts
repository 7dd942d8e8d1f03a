import { isDeepStrictEqual } from 'node:util';
import { isTerminal } from '../../src/protocol/states.js';
import { projectTask, toStreamUpdate } from '../../src/tasks/task-projection.js';
import { getArtifactTexts, getState } from '../support/a2a-client.js';
import { assembleArtifactTexts } from '../support/sse-reader.js';
import { getExpectedArtifactTexts } from './workload.js';

const isJsonEqual = (left, right) =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(left)), JSON.parse(JSON.stringify(right)));

/**
 * Compares what the clients observed with what the database holds.
 * @param records The `records` of a `Workload`.
 * @returns A description of each violated guarantee.
 */
export async function findViolations(cluster, records) {
  const storedTasksByName = await loadStoredTasks(cluster);
  return records.flatMap((record) => {
    const storedTasks = storedTasksByName.get(record.name) ?? [];
    const rootTasks = storedTasks.filter((task) => !task.parentId);
    const childTasks = storedTasks.filter((task) => task.parentId);
    const violations =
      rootTasks.length === 1
        ? [...checkRootTask(record, rootTasks[0]), ...checkChildTasks(record, childTasks)]
        : [`stored ${rootTasks.length} times, expected once`];
    return violations.map((violation) => `${record.name} (${rootTasks[0]?.id}): ${violation}`);
  });
}

/** Loads every task with its events and journal, grouped by the first word of its first message. */
async function loadStoredTasks(cluster) {
  const rows = await cluster.runSql(`
    SELECT id, context_id AS "contextId", parent_id AS "parentId", seq, state,
      (SELECT json_agg(json_build_object('seq', seq, 'epoch', epoch, 'events', events::json) ORDER BY seq)
       FROM task_events WHERE task_id = t.id) AS segments,
      (SELECT json_agg(steps::json) FROM task_steps WHERE task_id = t.id) AS steps
    FROM tasks t`);
  return Map.groupBy(
    rows.map((row) => ({ ...row, events: row.segments.flatMap((segment) => segment.events) })),
    ({ events }) => events[0].message.parts[0].text.split(' ')[0],
  );
}

function* checkRootTask(record, storedTask) {
  if (!record.isFinished)
    yield `the client did not observe the end of the task (last error: ${record.lastError})`;
  if ([...record.taskIds].some((taskId) => taskId !== storedTask.id))
    yield `acknowledged with a different task ID: ${[...record.taskIds]}`;
  yield* checkStoredTask(record, storedTask);

  const lastResponse = record.responses.at(-1);
  const task = projectTask(storedTask, storedTask.events);
  if (record.isFinished && lastResponse && !isJsonEqual(lastResponse, task))
    yield 'the last response differs from the stored task';
  yield* checkStreamedEvents(record, storedTask);
  if (record.webhookEndpoint) yield* checkWebhookDeliveries(record, storedTask);
}

function* checkChildTasks(record, childTasks) {
  const getStepId = (childTask) => childTask.events[0].request.parent.name;
  const stepIds = childTasks.map(getStepId).sort();
  const expectedStepIds = record.agentType === 'workflow' ? ['join', 'left', 'right'] : [];
  if (!isJsonEqual(stepIds, expectedStepIds))
    yield `child tasks exist for steps [${stepIds}], expected [${expectedStepIds}]`;
  for (const childTask of childTasks) {
    const agentType = getStepId(childTask) === 'join' ? 'turn' : 'executor';
    for (const violation of checkStoredTask({ ...record, agentType }, childTask))
      yield `child task ${childTask.id}: ${violation}`;
  }
}

function* checkStoredTask(record, storedTask) {
  let eventCount = 0;
  let previousEpoch = 0;
  for (const segment of storedTask.segments) {
    eventCount += segment.events.length;
    if (segment.seq !== eventCount) yield `gap or overlap in the event log at seq ${segment.seq}`;
    if (segment.epoch < previousEpoch) yield `write from a stale epoch at seq ${segment.seq}`;
    previousEpoch = segment.epoch;
  }
  const task = projectTask(storedTask, storedTask.events);
  if (storedTask.seq !== eventCount || storedTask.state !== task.status.state)
    yield 'the task row is inconsistent with the event log';
  const terminalEvents = storedTask.events.filter((event) => isTerminal(event.state));
  if (!isJsonEqual(terminalEvents, storedTask.events.slice(-1)))
    yield `${terminalEvents.length} terminal events, expected exactly one, at the end of the log`;
  if (getState(task) !== 'COMPLETED') yield `state is ${getState(task)}, expected COMPLETED`;
  if (!isJsonEqual(getArtifactTexts(task), getExpectedArtifactTexts(record)))
    yield `unexpected stored artifacts: ${JSON.stringify(getArtifactTexts(task))}`;
  const stepKeys = (storedTask.steps ?? []).flat().map(({ key }) => key);
  if (new Set(stepKeys).size < stepKeys.length) yield 'duplicate step key in the journal';
}

function* checkStreamedEvents(record, storedTask) {
  for (const { eventId, previousEventId, event } of record.streamedEvents) {
    // A resumed stream starts with a snapshot of the task, which repeats the last event ID.
    const expectedEventId = event.task ? previousEventId : previousEventId + 1;
    if (previousEventId !== undefined && eventId !== expectedEventId)
      yield `streamed event ${eventId} follows event ${previousEventId}`;
    if (!matchesStoredEvent(storedTask, eventId, event))
      yield `streamed event ${eventId} differs from the event log`;
  }
  const texts = assembleArtifactTexts(record.streamedEvents.map(({ event }) => event));
  const wasStreamed = record.isFinished && record.streamedEvents.length > 0;
  if (wasStreamed && !isJsonEqual(texts, getExpectedArtifactTexts(record)))
    yield `unexpected streamed artifacts: ${JSON.stringify(texts)}`;
}

/** Delivery is at-least-once, so ordering is checked on the first delivery of each event. */
function* checkWebhookDeliveries(record, storedTask) {
  const { requests, payloads } = record.webhookEndpoint;
  const seqs = requests.map(({ headers }) => Number(headers['webhook-id'].split('_')[1]));
  const uniqueSeqs = [...new Set(seqs)];
  const isContiguous = uniqueSeqs.every((seq, index) => seq === uniqueSeqs[0] + index);
  if (uniqueSeqs.at(-1) !== storedTask.events.length || !isContiguous)
    yield `webhook delivered events [${seqs}] of ${storedTask.events.length}`;
  if (!payloads[0]?.task) yield 'the first webhook delivery is not a task snapshot';
  if (seqs.some((seq, index) => !matchesStoredEvent(storedTask, seq, payloads[index])))
    yield 'a webhook payload differs from the event log';
}

/** Tests whether `payload` is the update at the 1-based `seq`, or the task's snapshot at `seq`. */
function matchesStoredEvent(storedTask, seq, payload) {
  const event = storedTask.events[seq - 1];
  if (!event) return false;
  const expected = payload.task
    ? { task: projectTask(storedTask, storedTask.events.slice(0, seq)) }
    : toStreamUpdate(storedTask, event);
  return isJsonEqual(payload, expected);
}
