import { useState } from 'react';
import { api, type Schemas, unwrapResponse } from '../lib/api';
import { ActionButton } from './action-button';
import { PaginatedTable } from './paginated-table';
import { RelativeTime } from './relative-time';
import { StatusBadge } from './status-badge';
import { TaskLink } from './task-link';
import { WebhookDeliveriesDialog } from './webhook-deliveries-dialog';

type Webhook = Schemas['Webhook'];

interface WebhookTableProps {
  state?: Webhook['state'];
  taskId?: string;
}

function redeliverWebhook(id: string) {
  return unwrapResponse(
    api.POST('/admin/v1/webhooks/{id}/redeliver', { params: { path: { id } }, body: {} }),
  );
}

/** Lists the webhooks that match the given filters. */
export function WebhookTable({ state, taskId }: WebhookTableProps) {
  const [selectedWebhook, setSelectedWebhook] = useState<Webhook>();
  return (
    <>
      <PaginatedTable<Webhook>
        queryKey={['webhooks', { state, taskId }]}
        fetchPage={(cursor) =>
          unwrapResponse(
            api.GET('/admin/v1/webhooks', { params: { query: { state, taskId, cursor } } }),
          )
        }
        refetchIntervalMs={3000}
        getRowKey={(webhook) => webhook.id}
        emptyMessage={
          state ? `No webhook is ${state}.` : 'No caller has registered a webhook here.'
        }
        columns={[
          {
            header: 'Receiver',
            renderCell: (webhook) => <span className="mono">{webhook.origin}</span>,
          },
          {
            header: 'State',
            renderCell: (webhook) => (
              <StatusBadge
                status={
                  webhook.state === 'active' && webhook.failures > 0 ? 'retrying' : webhook.state
                }
              />
            ),
          },
          {
            header: 'Task',
            hidden: Boolean(taskId),
            renderCell: (webhook) => <TaskLink id={webhook.taskId} />,
          },
          {
            header: 'Created',
            hidden: Boolean(taskId),
            renderCell: (webhook) => <RelativeTime timestamp={webhook.createdAt} />,
          },
          {
            header: '',
            align: 'right',
            renderCell: (webhook) => (
              <span className="row justify-end">
                <button onClick={() => setSelectedWebhook(webhook)}>Deliveries</button>
                <ActionButton label="Redeliver" action={() => redeliverWebhook(webhook.id)} />
              </span>
            ),
          },
        ]}
      />
      {selectedWebhook && (
        <WebhookDeliveriesDialog
          webhook={selectedWebhook}
          onClose={() => setSelectedWebhook(undefined)}
        />
      )}
    </>
  );
}
