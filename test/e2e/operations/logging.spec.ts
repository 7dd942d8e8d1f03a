import { buildMessage } from '../../support/a2a-client.js';
import { useTestCluster } from '../../support/test-cluster.js';
import { waitUntil } from '../../support/wait-until.js';
import { TRACE_HEADERS, TRACE_ID } from './trace-context.js';

const baton = useTestCluster();
const nodes = {};
let agent;

beforeAll(async () => {
  nodes.default = baton.apiNode;
  nodes.content = await baton.startNode({ BATON_LOG_CONTENT: 'true' });
  agent = await baton.registerModuleAgent('task-echo.mjs');
});

/** Runs a task on `node`. @returns `taskId`, `requestId` and the task's first log `entry`. */
async function runLoggedTask(node) {
  const params = { message: buildMessage('private\nwords') };
  const response = await agent.withNode(node).sendRpcRequest('SendMessage', params, TRACE_HEADERS);
  const taskId = (await response.json()).result.task.id;
  const line = await waitUntil(() => {
    const completeLines = node.output.split('\n').slice(0, -1);
    return completeLines.find((text) => text.includes(taskId));
  });
  return { taskId, requestId: response.headers.get('x-request-id'), entry: JSON.parse(line) };
}

describe("a task's log entry", () => {
  test.each(['default', 'content'])('has correlation IDs with %s logging', async (mode) => {
    const { taskId, requestId, entry } = await runLoggedTask(nodes[mode]);
    expect(entry).toMatchObject({ taskId, traceId: TRACE_ID, requestId, state: 'completed' });
  });

  test('omits message content by default', async () => {
    await runLoggedTask(nodes.default);
    expect(nodes.default.output).not.toContain('private');
  });

  test('includes the input when BATON_LOG_CONTENT is true', async () => {
    expect((await runLoggedTask(nodes.content)).entry.input).toBe('private\nwords');
  });
});

test('the cause of a database outage is logged once, without message content', async () => {
  const node = nodes.default;
  await baton.runSql(`
    CREATE FUNCTION raise_disk_full() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN RAISE 'No space left on device' USING ERRCODE = '53100'; END $$;
    CREATE TRIGGER disk_full BEFORE INSERT ON tasks FOR EACH ROW EXECUTE FUNCTION raise_disk_full()`);
  await Promise.allSettled(Array.from({ length: 5 }, () => agent.sendMessage('private')));
  await agent.sendMessage('private').catch(() => {});
  await baton.runSql('DROP TRIGGER disk_full ON tasks');
  // Its entry follows those of the failed requests.
  await runLoggedTask(node);

  const lines = node.output.split('\n').filter((line) => line.includes('No space'));
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ level: 'warn', code: '53100' }]);
  expect(node.output).not.toContain('private');
});
