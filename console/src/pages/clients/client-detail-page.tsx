import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { ActionButton } from '../../components/action-button';
import { Card } from '../../components/card';
import { DescriptionList } from '../../components/description-list';
import { Dialog } from '../../components/dialog';
import { Form } from '../../components/form/form';
import type { FormValues } from '../../components/form/types';
import { Page } from '../../components/page';
import { QueryBoundary } from '../../components/query-boundary';
import { api, type Schemas, unwrapResponse } from '../../lib/api';
import { ApiKeysCard } from './api-keys-card';
import { BudgetCard } from './budget-card';
import { CLIENT_SECTIONS } from './client-fields';

export function ClientDetailPage() {
  const { id = '' } = useParams();
  const params = { path: { id } };
  const navigate = useNavigate();
  const [isEditing, setIsEditing] = useState(false);
  const closeDialog = () => setIsEditing(false);
  const clientQuery = useQuery({
    queryKey: ['client', id],
    queryFn: () => unwrapResponse(api.GET('/admin/v1/clients/{id}', { params })),
  });

  /** Refetches first, so that the form is not initialized from stale data. */
  async function openEditDialog() {
    const { isSuccess } = await clientQuery.refetch();
    setIsEditing(isSuccess);
  }

  function updateClient(values: FormValues) {
    const body = values as Schemas['Client'];
    return unwrapResponse(api.PUT('/admin/v1/clients/{id}', { params, body }));
  }

  const actions = clientQuery.data && (
    <>
      <Link className="button" to={`/tasks?client=${id}`}>
        Tasks
      </Link>
      <ActionButton
        label="Delete"
        confirmMessage="Its keys stop working immediately. Its tasks are kept."
        action={() => unwrapResponse(api.DELETE('/admin/v1/clients/{id}', { params }))}
        onSuccess={() => navigate('/clients')}
      />
      <button className="primary" onClick={openEditDialog}>
        Edit
      </button>
    </>
  );

  return (
    <Page
      title={clientQuery.data?.name ?? 'Client'}
      backLink={{ label: 'Clients', to: '/clients' }}
      actions={actions}
    >
      <QueryBoundary query={clientQuery}>
        {({ name, role, agents, limits }) => (
          <div className="detail-layout">
            <div>
              <ApiKeysCard clientId={id} />
              <BudgetCard clientId={id} />
            </div>
            <aside>
              <Card title="Details">
                <DescriptionList
                  items={{
                    Role: role,
                    Agents: agents?.join(', ') || 'none',
                    Id: <code>{id}</code>,
                  }}
                />
              </Card>
            </aside>
            {isEditing && (
              <Dialog title={`Edit ${name}`} onClose={closeDialog}>
                <Form
                  initialValues={{ name, role, agents, limits }}
                  getSections={() => CLIENT_SECTIONS}
                  submitLabel="Save"
                  onSubmit={updateClient}
                  onSuccess={closeDialog}
                  onCancel={closeDialog}
                />
              </Dialog>
            )}
          </div>
        )}
      </QueryBoundary>
    </Page>
  );
}
