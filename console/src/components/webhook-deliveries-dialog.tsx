import { api, type Schemas, unwrapResponse } from '../lib/api';
import { Dialog } from './dialog';
import { PaginatedTable } from './paginated-table';
import { RelativeTime } from './relative-time';
import { StatusBadge } from './status-badge';

interface WebhookDeliveriesDialogProps {
  webhook: Schemas['Webhook'];
  onClose: () => void;
}

export function WebhookDeliveriesDialog({ webhook, onClose }: WebhookDeliveriesDialogProps) {
  return (
    <Dialog title={`Deliveries to ${webhook.origin}`} onClose={onClose}>
      <PaginatedTable
        queryKey={['deliveries', webhook.id]}
        fetchPage={(cursor) =>
          unwrapResponse(
            api.GET('/admin/v1/webhooks/{id}/deliveries', {
              params: { path: { id: webhook.id }, query: { cursor, limit: 10 } },
            }),
          )
        }
        refetchIntervalMs={2000}
        emptyMessage="Nothing has been sent yet."
        columns={[
          { header: 'Event', renderCell: (delivery) => delivery.event },
          { header: 'When', renderCell: (delivery) => <RelativeTime timestamp={delivery.at} /> },
          {
            header: 'Outcome',
            renderCell: (delivery) => (
              <StatusBadge status={delivery.delivered ? 'delivered' : 'failed'} />
            ),
          },
          {
            header: 'Response',
            renderCell: (delivery) => (
              <span className="pre-wrap">{delivery.error ?? `HTTP ${delivery.status}`}</span>
            ),
          },
        ]}
      />
      <footer className="row">
        <button onClick={onClose}>Close</button>
      </footer>
    </Dialog>
  );
}
