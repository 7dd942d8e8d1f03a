import type { StatementExecutor } from '../infrastructure/database/database.service.js';
import type { BudgetEntity } from './entities/budget.entity.js';
import type { UsageRecord } from './model-usage.repository.js';
import { READ_BUDGET_USAGE } from './sql/read-budget-usage.sql.js';
import { RESERVE_USAGE } from './sql/reserve-usage.sql.js';
import type { Usage } from './usage.dto.js';

type BudgetUsage = BudgetEntity & { spent: Usage; reservedIds: string[] };

/** Sorted, so that all nodes lock the rows in the same order. */
const LOCK_BUDGETS = {
  name: 'lock-budgets',
  text: 'SELECT FROM budgets WHERE owner = ANY ($1) ORDER BY owner FOR UPDATE',
};

/**
 * Reserves those of `estimates` that their owners' budgets allow, in order.
 *
 * @returns For each estimate, the reason why it is refused, or `undefined` if it is reserved.
 */
export async function reserveWithinBudgets(
  transaction: StatementExecutor,
  estimates: UsageRecord[],
): Promise<(string | undefined)[]> {
  await transaction.write(LOCK_BUDGETS, [estimates.map(({ owner }) => owner)]);
  // A separate statement, so that its snapshot includes what the lock's previous holder reserved.
  const rows = await transaction.write<BudgetUsage>(READ_BUDGET_USAGE, [JSON.stringify(estimates)]);
  const budgets = new Map(rows.map((row) => [row.owner, row]));
  const violations = estimates.map((estimate) => {
    const budget = budgets.get(estimate.owner);
    // An estimate is already reserved if the connection was lost during an earlier commit.
    if (!budget || budget.reservedIds.includes(estimate.id)) return undefined;
    const violation = findViolation(budget, estimate);
    if (!violation) budget.spent = addUsage(budget.spent, estimate);
    return violation;
  });
  const allowedEstimates = estimates.filter((_, index) => !violations[index]);
  await transaction.write(RESERVE_USAGE, [JSON.stringify(allowedEstimates)]);
  return violations;
}

function findViolation(
  { period, tokens, cost, spent }: BudgetUsage,
  estimate: UsageRecord,
): string | undefined {
  if (tokens !== null && spent.inputTokens + spent.outputTokens >= tokens) {
    return `This caller has used up its budget of ${tokens} tokens a ${period}.`;
  }
  if (cost !== null && (spent.cost ?? 0) >= cost) {
    return `This caller has used up its budget for a cost of ${cost} a ${period}.`;
  }
  if (cost !== null && estimate.cost === null) {
    return `The model "${estimate.model}" has no prices, so this caller's cost budget cannot limit it. Set the model's prices, to 0 if it is free.`;
  }
  return undefined;
}

function addUsage(left: Usage, right: Usage): Usage {
  return {
    inputTokens: left.inputTokens + right.inputTokens,
    outputTokens: left.outputTokens + right.outputTokens,
    cost: (left.cost ?? 0) + (right.cost ?? 0),
  };
}
