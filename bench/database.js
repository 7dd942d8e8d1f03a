import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

const POLL_INTERVAL_MS = 20;

export async function connectToDatabase(databaseUrl) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  return client;
}

/** Runs one statement on a new connection and returns its rows. */
export async function runSql(databaseUrl, text, values) {
  const client = await connectToDatabase(databaseUrl);
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

async function waitUntilNoRows({ env }, query) {
  while ((await runSql(env.DATABASE_URL, query)).length > 0) await sleep(POLL_INTERVAL_MS);
}

/** Waits until Baton has no queued or running task. */
export function waitForBatonTasks(node) {
  return waitUntilNoRows(
    node,
    'SELECT FROM tasks WHERE queued_at IS NOT NULL OR lease_until IS NOT NULL LIMIT 1',
  );
}

/** Waits until the peer has no unfinished task that was updated in the last 10 seconds. */
export function waitForPeerTasks(peer) {
  return waitUntilNoRows(
    peer,
    `SELECT FROM tasks WHERE status_state IN ('TASK_STATE_SUBMITTED', 'TASK_STATE_WORKING')
     AND status_last_updated > extract(epoch FROM now())::bigint * 1000 - 10000 LIMIT 1`,
  );
}

export async function assertNoFailedTasks({ env }) {
  const query = "SELECT id FROM tasks WHERE state = 'TASK_STATE_FAILED'";
  assert.deepEqual(await runSql(env.DATABASE_URL, query), []);
}

/** Returns SQL for a deterministic UUIDv7 whose timestamp is `n * 100` ms before parameter `$3`. */
function buildUuidSql(salt) {
  return `(lpad(to_hex($3::bigint - n * 100), 12, '0') || '7' || left(md5(n || '${salt}'), 19))::uuid`;
}

/**
 * Inserts `count` copies of a Baton task. Sending a million through the API would take ten minutes.
 * @param options.agentCount The number of agents to distribute the copies over.
 * @param options.clientCount The number of clients to distribute the copies over.
 * @param options.failureRate The fraction of copies that are marked as failed.
 */
export async function copyBatonTask(
  { env },
  taskId,
  count,
  { agentCount = 1, clientCount = 1, failureRate = 0 } = {},
) {
  const values = [taskId, count, Date.now() - 60_000];
  const seriesSql = 'generate_series($2::bigint, 1, -1) n';
  const timestampSql = 'to_timestamp(($3::bigint - n * 100) / 1000.0)';
  await runSql(
    env.DATABASE_URL,
    `INSERT INTO tasks (id, context_id, status_at, created_at, agent, owner, state, revision_id, seq, bytes, epoch, context_issued, shown)
     SELECT ${buildUuidSql('task')}, ${buildUuidSql('context')}, ${timestampSql}, ${timestampSql},
       CASE WHEN n % ${agentCount} = 0 THEN agent ELSE 'agent-' || n % ${agentCount} END,
       CASE WHEN n % ${clientCount} = 0 THEN owner ELSE 'client-' || n % ${clientCount} END,
       CASE WHEN random() < ${failureRate} THEN 'TASK_STATE_FAILED' ELSE state END, revision_id, seq, bytes, epoch, context_issued, shown
     FROM tasks, ${seriesSql} WHERE id = $1`,
    values,
  );
  await runSql(
    env.DATABASE_URL,
    `INSERT INTO task_events (task_id, seq, epoch, outline, message_key, events)
     SELECT ${buildUuidSql('task')}, seq, epoch, outline, CASE WHEN seq = 1 THEN md5(n::text)::uuid END, events
     FROM ${seriesSql}, LATERAL (SELECT * FROM task_events WHERE task_id = $1 AND n > 0 OFFSET 0) e`,
    values,
  );
  await runMaintenance(env.DATABASE_URL);
}

export async function copyPeerTask({ env }, taskId, count) {
  await runSql(
    env.DATABASE_URL,
    `INSERT INTO tasks SELECT tenant, owner, gen_random_uuid(), gen_random_uuid(), status_last_updated - n * 100,
       status_state, status, artifacts, history, metadata, protocol_version
     FROM tasks, generate_series($2::bigint, 1, -1) n WHERE id = $1`,
    [taskId, count],
  );
  await runMaintenance(env.DATABASE_URL);
}

/** Keeps autovacuum and the checkpointer from running during the next measurement. */
async function runMaintenance(databaseUrl) {
  await runSql(databaseUrl, 'VACUUM ANALYZE');
  await runSql(databaseUrl, 'CHECKPOINT');
}
