import { useState } from 'react';
import type { Task } from '../../../../src/protocol/types';
import { Card } from '../../components/card';
import { PartList } from '../../components/part-list';

const PAGE_SIZE = 50;

/** Omits progress messages about workflow steps and tool calls, which other cards display. */
export function MessagesCard({ task }: { task: Task }) {
  const [visibleCount, setVisibleCount] = useState(PAGE_SIZE);
  const messages =
    task.history?.filter(
      ({ role, metadata }) => role === 'ROLE_USER' || !(metadata?.stage ?? metadata?.tool),
    ) ?? [];

  return (
    <Card title="Messages">
      {messages.slice(0, visibleCount).map(({ role, parts }, index) => (
        <article key={index} className="card-item">
          <header>{role === 'ROLE_USER' ? 'Caller' : 'Agent'}</header>
          <PartList parts={parts} plainText={role === 'ROLE_USER'} />
        </article>
      ))}
      {messages.length > visibleCount && (
        <button onClick={() => setVisibleCount(visibleCount + PAGE_SIZE)}>
          Show more of {messages.length}
        </button>
      )}
    </Card>
  );
}
