import { useState } from 'react';
import { Link } from 'react-router';
import { Card } from '../../components/card';
import { Dialog } from '../../components/dialog';
import { Form } from '../../components/form/form';
import type { FormValues } from '../../components/form/types';
import { Page } from '../../components/page';
import { PaginatedTable } from '../../components/paginated-table';
import { RelativeTime } from '../../components/relative-time';
import { api, type Schemas, unwrapResponse } from '../../lib/api';
import { CLIENT_SECTIONS } from './client-fields';
import { NewKeyDialog } from './new-key-dialog';

function createClient(values: FormValues) {
  return unwrapResponse(api.POST('/admin/v1/clients', { body: values as Schemas['Client'] }));
}

export function ClientListPage() {
  const [isCreating, setIsCreating] = useState(false);
  const [createdKey, setCreatedKey] = useState<string>();
  const closeDialog = () => setIsCreating(false);

  return (
    <Page
      title="Clients"
      actions={
        <button className="primary" onClick={() => setIsCreating(true)}>
          Add client
        </button>
      }
    >
      <Card flush>
        <PaginatedTable
          queryKey={['clients']}
          fetchPage={(cursor) =>
            unwrapResponse(api.GET('/admin/v1/clients', { params: { query: { cursor } } }))
          }
          getRowKey={(client) => client.id}
          emptyMessage="No clients yet."
          columns={[
            {
              header: 'Client',
              renderCell: (client) => <Link to={`/clients/${client.id}`}>{client.name}</Link>,
            },
            { header: 'Role', renderCell: (client) => client.role },
            {
              header: 'Agents',
              renderCell: (client) => (
                <span className="truncate">
                  {client.agents?.join(', ').replace('*', 'all') || 'none'}
                </span>
              ),
            },
            {
              header: 'Created',
              renderCell: (client) => <RelativeTime timestamp={client.createdAt} />,
            },
          ]}
        />
      </Card>
      {isCreating && (
        <Dialog title="Add client" onClose={closeDialog}>
          <Form
            initialValues={{ role: 'caller' }}
            getSections={() => CLIENT_SECTIONS}
            submitLabel="Create"
            onSubmit={createClient}
            onSuccess={(client) => {
              closeDialog();
              setCreatedKey(client.key);
            }}
            onCancel={closeDialog}
          />
        </Dialog>
      )}
      {createdKey && <NewKeyDialog apiKey={createdKey} onClose={() => setCreatedKey(undefined)} />}
    </Page>
  );
}
