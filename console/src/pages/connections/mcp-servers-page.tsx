import type { Schemas } from '../../lib/api';
import { formatDuration } from '../../lib/format';
import { ConnectionsPage } from './connections-page';

export function McpServersPage() {
  return (
    <ConnectionsPage<Schemas['McpServer']>
      resource="mcp-servers"
      title="MCP servers"
      resourceLabel="MCP server"
      emptyMessage="No MCP servers yet. Add one by its URL. Servers that use stdio are configured in BATON_MCP_FILE and are not listed here."
      defaultValues={{}}
      columns={[
        { header: 'URL', renderCell: (server) => <span className="mono">{server.url}</span> },
        { header: 'Credentials', renderCell: (server) => server.secrets.join(', ') || 'none' },
        {
          header: 'Timeout',
          align: 'right',
          renderCell: (server) => formatDuration(server.timeoutMs),
        },
      ]}
      getFields={(getSecretPlaceholder) => [
        { path: 'timeoutMs', label: 'Timeout in ms', type: 'number', placeholder: '60000' },
        {
          path: 'url',
          label: 'URL',
          placeholder: 'https://tools.example.com/mcp',
          fullWidth: true,
        },
        {
          path: 'headers',
          label: 'Headers',
          type: 'json',
          placeholder: getSecretPlaceholder('headers') ?? '{"Authorization": "Bearer …"}',
        },
        {
          path: 'oauth.tokenUrl',
          label: 'OAuth token URL',
          placeholder: getSecretPlaceholder('oauth'),
          fullWidth: true,
        },
        { path: 'oauth.clientId', label: 'OAuth client id' },
        { path: 'oauth.clientSecret', label: 'OAuth client secret', type: 'password' },
      ]}
    />
  );
}
