import { z } from 'zod';
import { createPageQuerySchema } from '../common/pagination.js';
import { ignoreReadOnlyFields } from '../common/validation.js';
import { BUDGET_PERIODS, type BudgetEntity } from './entities/budget.entity.js';
import { ownerSchema, type Usage, usageSchema } from './usage.dto.js';

export const budgetOwnerSchema = ownerSchema.max(1000);

const budgetLimitsSchema = z.strictObject({
  period: z.enum(BUDGET_PERIODS).default('month').describe('A calendar day or month, in UTC'),
  tokens: z.int().min(0).nullable().default(null),
  cost: z.number().min(0).nullable().default(null),
});

const readOnlyShape = { client: z.string(), spent: usageSchema };

export const budgetSchema = budgetLimitsSchema.extend(readOnlyShape).meta({ id: 'Budget' });

export const budgetBodySchema = ignoreReadOnlyFields(
  readOnlyShape,
  budgetLimitsSchema.refine(
    ({ tokens, cost }) => (tokens ?? cost) !== null,
    'must have tokens or cost',
  ),
);

export const listBudgetsQuerySchema = createPageQuerySchema(budgetOwnerSchema);

export type BudgetDto = z.infer<typeof budgetSchema>;
export type BudgetBodyDto = z.infer<typeof budgetLimitsSchema>;
export type ListBudgetsQuery = z.infer<typeof listBudgetsQuerySchema>;

export function toBudgetDto({ owner, ...limits }: BudgetEntity, spent: Usage): BudgetDto {
  return { client: owner, ...limits, spent };
}
