import { useState } from 'react';
import type { Task } from '../../../../src/protocol/types';
import { Card } from '../../components/card';
import { PartList } from '../../components/part-list';

const PAGE_SIZE = 50;

export function ArtifactsCard({ task }: { task: Task }) {
  const [showSource, setShowSource] = useState(false);
  const [visibleCount, setVisibleCount] = useState(PAGE_SIZE);
  const artifacts = task.artifacts?.filter(({ metadata }) => metadata?.superseded !== true) ?? [];
  if (artifacts.length === 0) return null;

  return (
    <Card
      title="Artifacts"
      actions={
        <button className="ghost" onClick={() => setShowSource(!showSource)}>
          {showSource ? 'Show formatted' : 'Show source'}
        </button>
      }
    >
      {artifacts.slice(0, visibleCount).map(({ artifactId, name, parts }) => (
        <article key={artifactId} className="card-item">
          <header>{name ?? artifactId}</header>
          <PartList parts={parts} mergeText plainText={showSource} />
        </article>
      ))}
      {artifacts.length > visibleCount && (
        <button onClick={() => setVisibleCount(visibleCount + PAGE_SIZE)}>Show more</button>
      )}
    </Card>
  );
}
