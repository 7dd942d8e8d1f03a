import { useState } from 'react';
import { appendParts } from '../../../src/protocol/artifacts';
import type { Part } from '../../../src/protocol/types';
import { PartView } from './part-view';

const PAGE_SIZE = 200;

interface PartListProps {
  parts: Part[];
  /** Merges consecutive text parts, as a streamed artifact needs. */
  mergeText?: boolean;
  /** Disables Markdown rendering. */
  plainText?: boolean;
}

function mergeTextParts(parts: Part[]): Part[] {
  const mergedParts: Part[] = [];
  for (const part of parts) appendParts(mergedParts, [part]);
  return mergedParts;
}

/** Renders the parts of an A2A message or artifact. */
export function PartList({ parts, mergeText, plainText }: PartListProps) {
  const [visibleCount, setVisibleCount] = useState(PAGE_SIZE);
  const displayParts = mergeText ? mergeTextParts(parts) : parts;
  return (
    <div className="part-list">
      {displayParts.slice(0, visibleCount).map((part, index) => (
        <PartView key={index} part={part} plainText={plainText} />
      ))}
      {displayParts.length > visibleCount && (
        <button onClick={() => setVisibleCount(visibleCount + PAGE_SIZE)}>
          Show more of {displayParts.length} parts
        </button>
      )}
    </div>
  );
}
