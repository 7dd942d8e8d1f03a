import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { ExternalLink } from './external-link';

const COMPONENTS: Components = {
  a: ({ href, children }) => <ExternalLink url={href}>{children}</ExternalLink>,
  // Loading a remote image would tell its host that the content was viewed.
  img: ({ src, alt }) => <ExternalLink url={src}>{alt || 'An image'}</ExternalLink>,
  h1: 'h3',
  h2: 'h3',
};

/** Renders untrusted Markdown. Raw HTML is escaped, and images become links. */
export default function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
