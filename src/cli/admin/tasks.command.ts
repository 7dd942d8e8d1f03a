import { isConnectionFailure, runWithReconnect } from '../../common/reconnect.js';
import type { TaskUpdatesDto } from '../../monitoring/tasks/task-inspection.dto.js';
import type { TaskDetailDto, TaskSummaryDto } from '../../monitoring/tasks/task.dto.js';
import { formatState, isTerminalOrInterrupted } from '../../protocol/states.js';
import type { StreamResponse } from '../../protocol/types.js';
import { getReplyTarget } from '../messaging/questions.js';
import { getExitCode, TaskPrinter } from '../messaging/task-printer.js';
import { printDiagnostic, printJson, printResult, printTable, printText } from '../output.js';
import type { GlobalOptions } from '../target.js';
import { AdminApiError, callAdminApi, listItems } from './admin-api.js';

interface ListOptions extends GlobalOptions {
  agent?: string;
  state?: string;
  client?: string;
  context?: string;
  limit: number;
}

export async function listTasks(options: ListOptions): Promise<void> {
  const { agent, state, client, context: contextId, limit } = options;
  const query = { agent, state, client, contextId };
  const tasks = await listItems<TaskSummaryDto>(options, 'tasks', query, limit);
  if (options.json) return printJson(tasks);
  const rows = tasks.map((task) => ({
    id: task.id,
    agent: task.agent,
    state: formatState(task.state),
    updated: task.updatedAt,
    client: task.client,
  }));
  printTable(rows, 'No tasks.');
}

export async function getTask(options: GlobalOptions, id: string): Promise<void> {
  const detail = await callAdminApi<TaskDetailDto>(options, 'GET', ['tasks', id]);
  if (options.json) return printJson(detail);
  const { inputTokens, outputTokens } = detail.usage.total;
  const fields = {
    task: id,
    agent: detail.agent,
    state: formatState(detail.state),
    client: detail.client,
    context: detail.contextId,
    parent: detail.parentId,
    retryOf: detail.retryOf,
    retriedAs: detail.retriedAs,
    question: getReplyTarget(detail.task)?.questionId,
    created: detail.createdAt,
    updated: detail.updatedAt,
    tokens: inputTokens + outputTokens,
  };
  for (const [label, value] of Object.entries(fields)) {
    if (value) printText(`${label.padEnd(11)}${value}`);
  }
  printText('');
  new TaskPrinter({ isLive: false }).printOutcome(detail.task);
}

/** With `--json`, prints one line for the task and one for each update, as in an A2A stream. */
export async function watchTask(options: GlobalOptions, id: string): Promise<void> {
  const printer = new TaskPrinter({ isLive: true });
  const printEvent = (event: StreamResponse) =>
    options.json ? printJson(event, 0) : printer.handleEvent(event);
  const detail = await callAdminApi<TaskDetailDto>(options, 'GET', ['tasks', id]);
  printEvent({ task: detail.task });
  let { state } = detail.task.status;
  let lastSeq = detail.events;
  while (!isTerminalOrInterrupted(state)) {
    const updates = await pollUpdates(options, id, lastSeq);
    for (const update of updates.items) {
      printEvent(update);
      if ('statusUpdate' in update) state = update.statusUpdate.status.state;
    }
    lastSeq = updates.events;
  }
  process.exitCode = getExitCode(state);
  if (options.json) return;
  printer.printOutcome();
  printDiagnostic(`The task is ${formatState(state)}.`);
}

export async function cancelTask(options: GlobalOptions, id: string): Promise<void> {
  const detail = await callAdminApi(options, 'POST', ['tasks', id, 'cancel']);
  printResult(options, detail, `Canceled ${id}.`);
}

export async function retryTask(
  options: GlobalOptions & { fromStart?: boolean },
  id: string,
): Promise<void> {
  const detail = await callAdminApi<TaskDetailDto>(options, 'POST', ['tasks', id, 'retry'], {
    body: { fromStart: options.fromStart },
  });
  printResult(options, detail, detail.id);
}

function pollUpdates(options: GlobalOptions, id: string, after: number): Promise<TaskUpdatesDto> {
  return runWithReconnect(
    () => callAdminApi(options, 'GET', ['tasks', id, 'updates'], { query: { after } }),
    { isRetryable: (error) => error instanceof AdminApiError && isConnectionFailure(error.status) },
  );
}
