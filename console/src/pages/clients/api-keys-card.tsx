import { useState } from 'react';
import { ActionButton } from '../../components/action-button';
import { Card } from '../../components/card';
import { PaginatedTable } from '../../components/paginated-table';
import { RelativeTime } from '../../components/relative-time';
import { api, unwrapResponse } from '../../lib/api';
import { formatShortId } from '../../lib/format';
import { NewKeyDialog } from './new-key-dialog';

export function ApiKeysCard({ clientId: id }: { clientId: string }) {
  const [createdKey, setCreatedKey] = useState<{ key: string }>();

  const createKey = () =>
    unwrapResponse(api.POST('/admin/v1/clients/{id}/keys', { params: { path: { id } }, body: {} }));
  const rotateKey = (keyId: string) =>
    unwrapResponse(
      api.POST('/admin/v1/clients/{id}/keys/{keyId}/rotate', {
        params: { path: { id, keyId } },
        body: {},
      }),
    );
  const revokeKey = (keyId: string) =>
    unwrapResponse(
      api.DELETE('/admin/v1/clients/{id}/keys/{keyId}', { params: { path: { id, keyId } } }),
    );

  return (
    <Card
      title="Keys"
      actions={<ActionButton label="Add key" action={createKey} onSuccess={setCreatedKey} />}
      flush
    >
      <PaginatedTable
        queryKey={['keys', id]}
        fetchPage={(cursor) =>
          unwrapResponse(
            api.GET('/admin/v1/clients/{id}/keys', { params: { path: { id }, query: { cursor } } }),
          )
        }
        getRowKey={(apiKey) => apiKey.id}
        emptyMessage="It has no key, so it cannot call."
        columns={[
          {
            header: 'Key',
            renderCell: (apiKey) => (
              <span className="mono" title={apiKey.id}>
                {formatShortId(apiKey.id)}
              </span>
            ),
          },
          {
            header: 'Created',
            renderCell: ({ createdAt }) => <RelativeTime timestamp={createdAt} />,
          },
          {
            header: 'Last used',
            renderCell: ({ lastUsedAt }) =>
              lastUsedAt ? <RelativeTime timestamp={lastUsedAt} /> : 'never',
          },
          {
            header: 'Expires',
            renderCell: ({ expiresAt }) =>
              expiresAt ? <RelativeTime timestamp={expiresAt} /> : 'never',
          },
          {
            header: '',
            align: 'right',
            renderCell: (apiKey) => (
              <span className="row justify-end">
                <ActionButton
                  label="Rotate"
                  confirmMessage="A new key is created, and this one expires in one day."
                  action={() => rotateKey(apiKey.id)}
                  onSuccess={setCreatedKey}
                />
                <ActionButton
                  label="Revoke"
                  confirmMessage="The key stops working immediately, and its open streams are closed."
                  action={() => revokeKey(apiKey.id)}
                />
              </span>
            ),
          },
        ]}
      />
      {createdKey && (
        <NewKeyDialog apiKey={createdKey.key} onClose={() => setCreatedKey(undefined)} />
      )}
    </Card>
  );
}
