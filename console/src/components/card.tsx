import type { ReactNode } from 'react';
import { ErrorBoundary } from './error-boundary';

interface CardProps {
  title?: string;
  /** Displayed in the header, so it requires `title`. */
  actions?: ReactNode;
  /** Removes the padding, for tables and lists. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, actions, flush, children }: CardProps) {
  return (
    <section className={flush ? 'card flush' : 'card'} aria-label={title}>
      {title && (
        <header>
          <h2>{title}</h2>
          {actions}
        </header>
      )}
      <ErrorBoundary>{children}</ErrorBoundary>
    </section>
  );
}
