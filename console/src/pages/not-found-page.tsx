import { Link } from 'react-router';
import { EmptyState } from '../components/empty-state';
import { Page } from '../components/page';

export function NotFoundPage() {
  return (
    <Page title="Not found">
      <EmptyState>
        There is no such page. <Link to="/">Go to the overview</Link>.
      </EmptyState>
    </Page>
  );
}
