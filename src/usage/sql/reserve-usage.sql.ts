import { SQL_ADD_DAILY_USAGE, SQL_USAGE_RECORDS, SQL_UTC_NOW } from './fragments.js';

/** Inserts estimates, and adds those that are new to today's totals. */
export const RESERVE_USAGE = {
  name: 'reserve-usage',
  text: `
    WITH input AS (${SQL_USAGE_RECORDS}), inserted AS (
      INSERT INTO task_usage (task_id, id, input_tokens, output_tokens, cost, reserved_on)
      SELECT "taskId", id, "inputTokens", "outputTokens", cost, (${SQL_UTC_NOW})::date FROM input
      ON CONFLICT DO NOTHING RETURNING *
    ), changes AS (
      SELECT owner, reserved_on AS day, agent, model, input_tokens, output_tokens, inserted.cost
      FROM inserted JOIN input USING (id)
    ) ${SQL_ADD_DAILY_USAGE}`,
};
