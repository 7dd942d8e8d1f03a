/** Excludes a row of `task_usage` or `daily_usage` that holds only rejected requests. */
export const SQL_HAS_USAGE = 'input_tokens > 0';

/** Aggregates rows of `task_usage` or `daily_usage` into the fields of `Usage`. */
export const SQL_USAGE_TOTALS = `coalesce(sum(input_tokens), 0)::float8 AS "inputTokens",
  coalesce(sum(output_tokens), 0)::float8 AS "outputTokens",
  (sum(cost) FILTER (WHERE ${SQL_HAS_USAGE}))::float8 AS cost`;

export const SQL_UTC_NOW = "now() AT TIME ZONE 'UTC'";

/** Reads the parameter $1, a JSON array of `UsageRecord`. */
export const SQL_USAGE_RECORDS = `SELECT * FROM json_to_recordset($1::json) AS input (
  id uuid, "taskId" uuid, owner text, agent text, model text,
  "inputTokens" bigint, "outputTokens" bigint, cost numeric)`;

/**
 * Adds the rows of `changes`, which has the columns of `daily_usage`, to that table. They are
 * sorted, so that all nodes lock its rows in the same order.
 */
export const SQL_ADD_DAILY_USAGE = `
  INSERT INTO daily_usage AS daily (owner, day, agent, model, input_tokens, output_tokens, cost)
  SELECT owner, day, agent, model, sum(input_tokens), sum(output_tokens), sum(cost) FROM changes
  GROUP BY owner, day, agent, model ORDER BY owner, day, agent, model
  ON CONFLICT (owner, day, agent, model) DO UPDATE SET
    input_tokens = daily.input_tokens + excluded.input_tokens,
    output_tokens = daily.output_tokens + excluded.output_tokens,
    cost = coalesce(daily.cost + excluded.cost, daily.cost, excluded.cost)`;
