import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'react-router';
import { Card } from '../../components/card';
import { QueryBoundary } from '../../components/query-boundary';
import { Table } from '../../components/table';
import { useClientNameLookup } from '../../hooks/use-client-name-lookup';
import { api, unwrapResponse } from '../../lib/api';
import { DAY_MS, formatCost, formatNumber } from '../../lib/format';

const PERIOD_DAYS = 30;
const MAX_ROWS = 8;
const GROUP_BY_OPTIONS = ['agent', 'client', 'model'] as const;

type GroupBy = (typeof GROUP_BY_OPTIONS)[number];

export function TokenUsageCard() {
  const [groupBy, setGroupBy] = useState<GroupBy>('agent');
  const getClientName = useClientNameLookup();
  const since = new Date(Date.now() - (PERIOD_DAYS - 1) * DAY_MS).toISOString().slice(0, 10);
  const usageQuery = useQuery({
    queryKey: ['usage', groupBy],
    queryFn: () =>
      unwrapResponse(api.GET('/admin/v1/usage', { params: { query: { by: groupBy, since } } })),
    refetchInterval: 15_000,
  });

  function renderGroupName({ key }: { key: string }) {
    // The task list has no filter by model to link to.
    if (groupBy === 'model') return key;
    return (
      <Link to={`/tasks?${groupBy}=${encodeURIComponent(key)}`}>
        {groupBy === 'client' ? getClientName(key) : key}
      </Link>
    );
  }

  const groupBySelect = (
    <select
      aria-label="Sum tokens by"
      value={groupBy}
      onChange={(event) => setGroupBy(event.target.value as GroupBy)}
    >
      {GROUP_BY_OPTIONS.map((option) => (
        <option key={option} value={option}>
          By {option}
        </option>
      ))}
    </select>
  );

  return (
    <Card title={`Token usage, last ${PERIOD_DAYS} days`} actions={groupBySelect} flush>
      <QueryBoundary query={usageQuery}>
        {({ items }) => (
          <Table
            rows={items.slice(0, MAX_ROWS)}
            emptyMessage="No model has been used yet."
            columns={[
              { header: 'Name', renderCell: renderGroupName },
              {
                header: 'Input',
                align: 'right',
                renderCell: (usage) => formatNumber(usage.inputTokens),
              },
              {
                header: 'Output',
                align: 'right',
                renderCell: (usage) => formatNumber(usage.outputTokens),
              },
              { header: 'Cost', align: 'right', renderCell: (usage) => formatCost(usage.cost) },
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}
