import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { ActionButton } from '../../components/action-button';
import { Card } from '../../components/card';
import { DescriptionList } from '../../components/description-list';
import { Dialog } from '../../components/dialog';
import { Form } from '../../components/form/form';
import type { FormSections } from '../../components/form/types';
import { QueryBoundary } from '../../components/query-boundary';
import { api, ApiError, unwrapResponse } from '../../lib/api';
import { formatCost, formatNumber } from '../../lib/format';

const BUDGET_SECTIONS: FormSections = {
  '': [
    { path: 'tokens', label: 'Tokens', type: 'number', placeholder: 'No limit' },
    { path: 'cost', label: 'Cost', type: 'number', placeholder: 'No limit' },
    { path: 'period', label: 'Period', type: 'select', options: ['month', 'day'] },
  ],
};

/** @returns null if the client has no budget. */
async function fetchBudget(clientId: string) {
  try {
    return await unwrapResponse(
      api.GET('/admin/v1/budgets/{client}', { params: { path: { client: clientId } } }),
    );
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  }
}

function formatUsage(
  used: number,
  limit: number | null | undefined,
  formatValue: (value: number) => string,
): string {
  return limit == null ? formatValue(used) : `${formatValue(used)} of ${formatValue(limit)}`;
}

export function BudgetCard({ clientId }: { clientId: string }) {
  const params = { path: { client: clientId } };
  const [isEditing, setIsEditing] = useState(false);
  const closeDialog = () => setIsEditing(false);
  const budgetQuery = useQuery({
    queryKey: ['budget', clientId],
    queryFn: () => fetchBudget(clientId),
  });
  const currentBudget = budgetQuery.data;

  const actions = (
    <span className="row">
      {currentBudget && (
        <ActionButton
          label="Remove budget"
          confirmMessage="The client may then spend without limit."
          action={() => unwrapResponse(api.DELETE('/admin/v1/budgets/{client}', { params }))}
        />
      )}
      <button onClick={() => setIsEditing(true)}>Set budget</button>
    </span>
  );

  return (
    <Card title="Budget for models" actions={actions}>
      <QueryBoundary query={budgetQuery}>
        {(budget) => {
          if (!budget) return <p className="muted">It has none, and may spend without limit.</p>;
          const { period, spent, tokens, cost } = budget;
          return (
            <DescriptionList
              items={{
                Period: `This ${period}`,
                Tokens: formatUsage(spent.inputTokens + spent.outputTokens, tokens, formatNumber),
                Cost: formatUsage(spent.cost ?? 0, cost, formatCost),
              }}
            />
          );
        }}
      </QueryBoundary>
      {isEditing && (
        <Dialog title="Set budget" onClose={closeDialog}>
          <Form
            initialValues={{
              period: currentBudget?.period ?? 'month',
              tokens: currentBudget?.tokens ?? undefined,
              cost: currentBudget?.cost ?? undefined,
            }}
            getSections={() => BUDGET_SECTIONS}
            submitLabel="Save"
            onSubmit={(body) =>
              unwrapResponse(api.PUT('/admin/v1/budgets/{client}', { params, body }))
            }
            onSuccess={closeDialog}
            onCancel={closeDialog}
          />
        </Dialog>
      )}
    </Card>
  );
}
