import { Link } from 'react-router';
import type { Schemas } from '../../lib/api';
import { formatDuration, formatNumber } from '../../lib/format';

export function StatCards({ overview }: { overview: Schemas['Overview'] }) {
  const { running, queued, totals } = overview;
  const stats = [
    { label: 'Running', value: formatNumber(running), to: '/tasks?place=running' },
    { label: 'Queued', value: formatNumber(queued), to: '/tasks?place=queued' },
    { label: 'Completed', value: formatNumber(totals.completed), to: '/tasks?state=completed' },
    {
      label: 'Failed',
      value: formatNumber(totals.failed),
      to: '/tasks?state=failed',
      isError: totals.failed > 0,
    },
    { label: 'Median time', value: formatDuration(totals.p50Ms), to: '/tasks' },
  ];
  return (
    <div className="stat-cards">
      {stats.map(({ label, value, to, isError }) => (
        <Link key={label} className="card" to={to}>
          <span className="muted">{label}</span>
          <strong className={isError ? 'error-text' : undefined}>{value}</strong>
        </Link>
      ))}
    </div>
  );
}
