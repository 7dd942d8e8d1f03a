import type { Schemas } from '../../lib/api';
import { ConnectionsPage } from './connections-page';

export function ModelsPage() {
  return (
    <ConnectionsPage<Schemas['Model']>
      resource="models"
      title="Models"
      resourceLabel="model"
      emptyMessage="No models yet. Add one, and LLM agents can use it."
      defaultValues={{ api: 'openai-chat' }}
      columns={[
        { header: 'Model', renderCell: (model) => model.model },
        { header: 'API', renderCell: (model) => model.api },
        {
          header: 'Base URL',
          renderCell: (model) => <span className="mono">{model.baseUrl}</span>,
        },
        {
          header: 'Price in / out',
          align: 'right',
          renderCell: ({ prices }) => (prices ? `${prices.input} / ${prices.output}` : '–'),
        },
      ]}
      getFields={(getSecretPlaceholder) => [
        {
          path: 'api',
          label: 'API',
          type: 'select',
          options: ['openai-chat', 'openai-responses', 'anthropic'],
        },
        {
          path: 'baseUrl',
          label: 'Base URL',
          placeholder: 'https://api.openai.com/v1',
          fullWidth: true,
        },
        { path: 'model', label: 'Model', hint: "The provider's name for it" },
        {
          path: 'apiKey',
          label: 'API key',
          type: 'password',
          placeholder: getSecretPlaceholder('apiKey'),
        },
        { path: 'prices.input', label: 'Input price', type: 'number', hint: 'Per million tokens' },
        { path: 'prices.output', label: 'Output price', type: 'number' },
      ]}
    />
  );
}
