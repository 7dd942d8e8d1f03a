import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Card } from '../../components/card';
import { Page } from '../../components/page';
import { QueryBoundary } from '../../components/query-boundary';
import { SelectFilter, type SelectOption } from '../../components/select-filter';
import { useSearchParam } from '../../hooks/use-search-param';
import { api, unwrapResponse } from '../../lib/api';
import { AlertList } from './alert-list';
import { NodeTable } from './node-table';
import { StatCards } from './stat-cards';
import { TaskCharts } from './task-charts';
import { TokenUsageCard } from './token-usage-card';

const PERIOD_OPTIONS: SelectOption[] = [
  ['', 'Last hour'],
  ['6', 'Last 6 hours'],
  ['24', 'Last 24 hours'],
];

export function OverviewPage() {
  const [hoursParam] = useSearchParam('hours');
  const hours = Number(hoursParam ?? 1);
  const overviewQuery = useQuery({
    queryKey: ['overview', hours],
    queryFn: () => unwrapResponse(api.GET('/admin/v1/overview', { params: { query: { hours } } })),
    refetchInterval: 3000,
    placeholderData: keepPreviousData,
  });
  // The server divides the period into 60 buckets, so each spans `hours` minutes.
  const bucketLabel = hours === 1 ? 'minute' : `${hours} minutes`;

  return (
    <Page
      title="Overview"
      actions={<SelectFilter name="hours" label="Period" options={PERIOD_OPTIONS} />}
    >
      <QueryBoundary query={overviewQuery}>
        {(overview) => (
          <>
            <StatCards overview={overview} />
            <div className="card-grid">
              <Card title="Needs attention" flush>
                <AlertList overview={overview} />
              </Card>
              <Card title="Nodes" flush>
                <NodeTable nodes={overview.nodes} />
              </Card>
              <TaskCharts buckets={overview.series} bucketLabel={bucketLabel} />
            </div>
            <TokenUsageCard />
          </>
        )}
      </QueryBoundary>
    </Page>
  );
}
