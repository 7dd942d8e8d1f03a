import { SQL_ADD_DAILY_USAGE, SQL_USAGE_RECORDS } from './fragments.js';

/**
 * Replaces estimates with the actual usage, and adds the difference to the totals of the day of
 * each reservation. A record that is already settled, or has no reservation, changes nothing.
 */
export const SETTLE_USAGE = {
  name: 'settle-usage',
  text: `
    WITH input AS (${SQL_USAGE_RECORDS}), changes AS (
      UPDATE task_usage settled SET input_tokens = "inputTokens", output_tokens = "outputTokens",
        cost = input.cost, reserved_on = NULL
      FROM input JOIN task_usage estimate ON estimate.task_id = "taskId" AND estimate.id = input.id
      WHERE settled.task_id = "taskId" AND settled.id = input.id AND settled.reserved_on IS NOT NULL
      RETURNING owner, estimate.reserved_on AS day, agent, model,
        "inputTokens" - estimate.input_tokens AS input_tokens,
        "outputTokens" - estimate.output_tokens AS output_tokens,
        coalesce(input.cost, 0) - estimate.cost AS cost
    ) ${SQL_ADD_DAILY_USAGE}`,
};
