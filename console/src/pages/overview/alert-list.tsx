import { Link } from 'react-router';
import { EmptyState } from '../../components/empty-state';
import { StatusBadge } from '../../components/status-badge';
import type { Schemas } from '../../lib/api';
import { formatNumber } from '../../lib/format';

interface Alert {
  status: string;
  title: string;
  detail?: string;
  to: string;
}

function collectAlerts(overview: Schemas['Overview']): Alert[] {
  const { nodes, unhealthyAgents, failingAgents, deadWebhooks } = overview;
  const alerts: Alert[] = [];
  if (!nodes.some((node) => node.up && node.slots > 0))
    alerts.push({
      status: 'down',
      title: 'No worker is up',
      detail: 'Tasks wait until one starts.',
      to: '/tasks?place=queued',
    });
  for (const { agent, error } of unhealthyAgents)
    alerts.push({ status: 'unhealthy', title: agent, detail: error, to: `/agents/${agent}` });
  for (const { agent, failed, completed } of failingAgents)
    alerts.push({
      status: 'failed',
      title: agent,
      detail: `${formatNumber(failed)} failed, ${formatNumber(completed)} completed`,
      to: `/tasks?agent=${agent}&state=failed`,
    });
  if (deadWebhooks > 0)
    alerts.push({
      status: 'dead',
      title: 'Webhooks',
      detail: `${formatNumber(deadWebhooks)} ran out of retries`,
      to: '/webhooks?state=dead',
    });
  return alerts;
}

export function AlertList({ overview }: { overview: Schemas['Overview'] }) {
  const alerts = collectAlerts(overview);
  if (alerts.length === 0)
    return <EmptyState>Nothing. No failures, unhealthy agents or dead webhooks.</EmptyState>;
  return (
    <ul className="alert-list">
      {alerts.map(({ status, title, detail, to }) => (
        <li key={to}>
          <StatusBadge status={status} /> <Link to={to}>{title}</Link>{' '}
          <span className="muted truncate" title={detail}>
            {detail}
          </span>
        </li>
      ))}
    </ul>
  );
}
