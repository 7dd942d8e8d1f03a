import { type ReactNode, useState } from 'react';

interface CollapsibleProps {
  summary: ReactNode;
  children: ReactNode;
}

/** Mounts `children` only while open, so collapsed content neither renders nor fetches. */
export function Collapsible({ summary, children }: CollapsibleProps) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}
