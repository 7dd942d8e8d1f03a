import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'react-router';

interface PageProps {
  title: string;
  /** Displayed next to the title. */
  badge?: ReactNode;
  backLink?: { label: string; to: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badge, backLink, actions, children }: PageProps) {
  const headingRef = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    // Client-side navigation does not reset the focus for keyboard and screen reader users.
    headingRef.current?.focus();
    document.title = `${title} · Baton`;
  }, [title]);

  return (
    <>
      <header className="page-header">
        <div>
          {backLink && (
            <Link to={backLink.to} className="back-link">
              ‹ {backLink.label}
            </Link>
          )}
          <div className="row">
            <h1 ref={headingRef} tabIndex={-1}>
              {title}
            </h1>
            {badge}
          </div>
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </>
  );
}
