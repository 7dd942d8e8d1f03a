import type { ReactNode } from 'react';

interface DescriptionListProps {
  /** Descriptions by term. Entries that are `undefined` or `false` are omitted. */
  items: Record<string, ReactNode>;
}

export function DescriptionList({ items }: DescriptionListProps) {
  const entries = Object.entries(items).filter(
    ([, description]) => description !== undefined && description !== false,
  );
  return (
    <dl className="description-list">
      {entries.map(([term, description]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>{description}</dd>
        </div>
      ))}
    </dl>
  );
}
