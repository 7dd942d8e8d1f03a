import { Card } from '../../components/card';
import { type Series, TimeSeriesChart } from '../../components/time-series-chart';
import type { Schemas } from '../../lib/api';
import { formatCompactNumber, formatDuration } from '../../lib/format';
import type { Tone } from '../../lib/status';

type Bucket = Schemas['Overview']['series'][number];

interface TaskChartsProps {
  buckets: Bucket[];
  /** The duration of one bucket, as in "per 6 minutes". */
  bucketLabel: string;
}

export function TaskCharts({ buckets, bucketLabel }: TaskChartsProps) {
  const timestamps = buckets.map((bucket) => bucket.at);

  function buildSeries(name: string, tone: Tone, metric: Exclude<keyof Bucket, 'at'>): Series {
    return { name, tone, values: buckets.map((bucket) => bucket[metric]) };
  }

  return (
    <>
      <Card title={`Tasks ended per ${bucketLabel}`}>
        <TimeSeriesChart
          type="stacked-bar"
          timestamps={timestamps}
          formatValue={formatCompactNumber}
          series={[
            buildSeries('Completed', 'info', 'completed'),
            buildSeries('Failed', 'danger', 'failed'),
            buildSeries('Canceled or rejected', 'neutral', 'other'),
          ]}
        />
      </Card>
      <Card title="Time to finish">
        <TimeSeriesChart
          type="line"
          timestamps={timestamps}
          formatValue={formatDuration}
          series={[
            buildSeries('Median', 'info', 'p50Ms'),
            buildSeries('95th percentile', 'warning', 'p95Ms'),
          ]}
        />
      </Card>
      <Card title={`Failures per ${bucketLabel}`}>
        <TimeSeriesChart
          type="stacked-bar"
          timestamps={timestamps}
          formatValue={formatCompactNumber}
          series={[buildSeries('Failed', 'danger', 'failed')]}
        />
      </Card>
      <Card title="Queue depth">
        <TimeSeriesChart
          type="stacked-bar"
          timestamps={timestamps}
          formatValue={formatCompactNumber}
          series={[buildSeries('Waiting for a worker', 'warning', 'queued')]}
        />
      </Card>
    </>
  );
}
