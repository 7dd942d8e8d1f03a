import { SQL_USAGE_RECORDS, SQL_USAGE_TOTALS, SQL_UTC_NOW } from './fragments.js';

/**
 * Returns the budgets of the records' owners, each with its usage in the current period and the ids
 * of the records that this usage already includes.
 */
export const READ_BUDGET_USAGE = {
  name: 'read-budget-usage',
  text: `
    WITH input AS (${SQL_USAGE_RECORDS})
    SELECT owner, period, tokens, budgets.cost, to_json(spent) AS spent, ARRAY(
      SELECT input.id FROM input JOIN task_usage ON task_id = "taskId" AND task_usage.id = input.id
      WHERE input.owner = budgets.owner
    ) AS "reservedIds"
    FROM budgets, LATERAL (
      SELECT ${SQL_USAGE_TOTALS} FROM daily_usage
      WHERE owner = budgets.owner AND day >= date_trunc(period, ${SQL_UTC_NOW})::date
    ) spent
    WHERE owner = ANY (ARRAY(SELECT owner FROM input))`,
};
