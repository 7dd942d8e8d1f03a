import type { ReactNode } from 'react';

interface ExternalLinkProps {
  url?: string;
  children: ReactNode;
}

/** Links to an untrusted URL. For any scheme other than http(s), renders plain text instead. */
export function ExternalLink({ url = '', children }: ExternalLinkProps) {
  if (!/^https?:\/\//i.test(url)) return <span>{children}</span>;
  return (
    <a href={url} title={url} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}
