import { lazy, Suspense } from 'react';
import type { Part } from '../../../src/protocol/types';
import { downloadFile } from '../lib/files';
import { ExternalLink } from './external-link';
import { JsonView } from './json-view';
import { TruncatedText } from './truncated-text';

const Markdown = lazy(() => import('./markdown'));

/** Longer text is not parsed as Markdown: crafted input can make the parser very slow. */
const MAX_MARKDOWN_LENGTH = 20_000;
const IMAGE_MEDIA_TYPE = /^image\/(png|jpeg|gif|webp|avif|svg\+xml)$/;

interface PartViewProps {
  part: Part;
  /** Disables Markdown rendering. */
  plainText?: boolean;
}

/** Renders one untrusted A2A part without running scripts or loading remote resources. */
export function PartView({ part, plainText }: PartViewProps) {
  const { text, url, raw, filename, mediaType = '' } = part;

  if (text !== undefined) {
    const paragraph = <TruncatedText text={text} as="p" />;
    const isMarkdown = mediaType === '' || mediaType === 'text/markdown';
    if (plainText || !isMarkdown || text.length > MAX_MARKDOWN_LENGTH) return paragraph;
    return (
      <Suspense fallback={paragraph}>
        <Markdown text={text} />
      </Suspense>
    );
  }

  if (url !== undefined)
    return (
      <p className="file-part">
        <ExternalLink url={url}>{filename ?? url}</ExternalLink> <small>{mediaType}</small>
      </p>
    );

  if (raw === undefined) return <JsonView value={part.data} />;

  const sizeKilobytes = Math.ceil((raw.length * 3) / 4 / 1000);
  return (
    <>
      {IMAGE_MEDIA_TYPE.test(mediaType) && (
        <img src={`data:${mediaType};base64,${raw}`} alt={filename ?? 'An image'} />
      )}
      <p className="file-part">
        <button onClick={() => downloadFile(raw, filename)}>
          Download {filename ?? 'the file'}
        </button>
        <small>
          {mediaType} · {sizeKilobytes.toLocaleString()} kB
        </small>
      </p>
    </>
  );
}
