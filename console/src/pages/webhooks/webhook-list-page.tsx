import { Card } from '../../components/card';
import { Page } from '../../components/page';
import { SelectFilter, type SelectOption } from '../../components/select-filter';
import { WebhookTable } from '../../components/webhook-table';
import { useSearchParam } from '../../hooks/use-search-param';
import type { Schemas } from '../../lib/api';

const STATE_OPTIONS: SelectOption[] = [
  ['', 'Any state'],
  ['dead', 'Dead: out of retries'],
  ['gone', 'Gone: responded with 410'],
  ['active', 'Active'],
  ['done', 'Done'],
];

export function WebhookListPage() {
  const [state] = useSearchParam('state');
  return (
    <Page
      title="Webhooks"
      actions={<SelectFilter name="state" label="State" options={STATE_OPTIONS} />}
    >
      <Card flush>
        <WebhookTable state={state as Schemas['Webhook']['state'] | undefined} />
      </Card>
    </Page>
  );
}
