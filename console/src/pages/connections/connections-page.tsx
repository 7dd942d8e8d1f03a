import { type ReactNode, useState } from 'react';
import { ActionButton } from '../../components/action-button';
import { Card } from '../../components/card';
import { Dialog } from '../../components/dialog';
import { Form } from '../../components/form/form';
import type { FieldDefinition, FormValues } from '../../components/form/types';
import { Page } from '../../components/page';
import { PaginatedTable } from '../../components/paginated-table';
import type { Column } from '../../components/table';
import { useIsAdmin } from '../../hooks/use-session';
import { api, type Schemas, unwrapResponse } from '../../lib/api';
import { assertSlugAvailable, createFieldError, parseSlug } from '../../lib/validation';

type Connection = Schemas['Model'] | Schemas['McpServer'];

interface ConnectionsPageProps<Row> {
  /** The collection's path segment in the admin API. */
  resource: 'models' | 'mcp-servers';
  title: string;
  /** The singular name for labels, as in "Add model". */
  resourceLabel: string;
  emptyMessage: ReactNode;
  /** The initial form values for a new connection. */
  defaultValues: FormValues;
  /** The columns between the slug and the row actions. */
  columns: Column<Row>[];
  /** @param getSecretPlaceholder Returns a placeholder if the named secret is stored. */
  getFields: (
    getSecretPlaceholder: (secretName: string) => string | undefined,
  ) => FieldDefinition[];
}

/**
 * The server discards stored secrets when the URL's origin changes. This makes the user re-enter
 * or explicitly clear them, so that they are not lost silently.
 */
function assertNoSecretsDiscarded(connection: Connection, values: FormValues): void {
  const urlField = 'baseUrl' in connection ? 'baseUrl' : 'url';
  const getOrigin = (source: FormValues) => URL.parse(String(source[urlField]))?.origin;
  const omittedSecrets = connection.secrets.filter((name) => values[name] === undefined);
  if (omittedSecrets.length > 0 && getOrigin(values) !== getOrigin(connection))
    throw createFieldError(
      urlField,
      `has another origin, so enter ${omittedSecrets.join(' and ')} again, or set it to null under Edit as JSON`,
    );
}

/** The list, create, edit and delete page that models and MCP servers have in common. */
export function ConnectionsPage<Row extends Connection>({
  resource,
  title,
  resourceLabel,
  emptyMessage,
  defaultValues,
  columns,
  getFields,
}: ConnectionsPageProps<Row>) {
  // Undefined while the dialog is closed. Without `connection`, the dialog creates a new one.
  const [dialogState, setDialogState] = useState<{ connection?: Row }>();
  const editedConnection = dialogState?.connection;
  const closeDialog = () => setDialogState(undefined);
  const isAdmin = useIsAdmin();
  const itemPath = `/admin/v1/${resource}/{slug}` as const;

  async function saveConnection(values: FormValues) {
    const params = { path: { slug: editedConnection?.slug ?? parseSlug(values.slug) } };
    if (editedConnection) assertNoSecretsDiscarded(editedConnection, values);
    else await assertSlugAvailable(api.GET(itemPath, { params }));
    return unwrapResponse<unknown>(api.PUT(itemPath, { params, body: values as never }));
  }

  function getSecretPlaceholder(secretName: string) {
    const isStored = editedConnection?.secrets.includes(secretName);
    return isStored ? 'Stored. Leave empty to keep it.' : undefined;
  }

  function renderRowActions({ slug }: Row) {
    const params = { path: { slug } };
    return (
      <span className="row justify-end">
        <ActionButton
          label="Edit"
          action={() => unwrapResponse<unknown>(api.GET(itemPath, { params }))}
          onSuccess={(connection) => setDialogState({ connection: connection as Row })}
        />
        <ActionButton
          label="Delete"
          confirmMessage={`The ${resourceLabel} "${slug}" and its secrets are deleted.`}
          action={() => unwrapResponse(api.DELETE(itemPath, { params }))}
        />
      </span>
    );
  }

  return (
    <Page
      title={title}
      actions={
        isAdmin && (
          <button className="primary" onClick={() => setDialogState({})}>
            Add {resourceLabel}
          </button>
        )
      }
    >
      <Card flush>
        <PaginatedTable<Row>
          queryKey={[resource]}
          fetchPage={(cursor) =>
            unwrapResponse<unknown>(
              api.GET(`/admin/v1/${resource}`, { params: { query: { cursor } } }),
            ) as Promise<{ items: Row[] }>
          }
          getRowKey={({ slug }) => slug}
          emptyMessage={emptyMessage}
          columns={[
            { header: 'Slug', renderCell: ({ slug }) => <strong>{slug}</strong> },
            ...columns,
            { header: '', align: 'right', hidden: !isAdmin, renderCell: renderRowActions },
          ]}
        />
      </Card>
      {dialogState && (
        <Dialog
          title={editedConnection ? `Edit ${editedConnection.slug}` : `Add ${resourceLabel}`}
          onClose={closeDialog}
        >
          <Form
            initialValues={editedConnection ?? defaultValues}
            getSections={() => ({
              '': [
                {
                  path: 'slug',
                  label: 'Slug',
                  disabled: Boolean(editedConnection),
                  hint: 'How agents refer to it',
                },
                ...getFields(getSecretPlaceholder),
              ],
            })}
            submitLabel="Save"
            onSubmit={saveConnection}
            onSuccess={closeDialog}
            onCancel={closeDialog}
          />
        </Dialog>
      )}
    </Page>
  );
}
