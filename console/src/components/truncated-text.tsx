import { useState } from 'react';

const MAX_INITIAL_LENGTH = 50_000;

interface TruncatedTextProps {
  text: string;
  as?: 'pre' | 'p';
}

/** Truncates long text until the user expands it: laying out megabytes blocks the browser. */
export function TruncatedText({ text, as: Tag = 'pre' }: TruncatedTextProps) {
  const [isExpanded, setIsExpanded] = useState(false);
  const isTruncated = !isExpanded && text.length > MAX_INITIAL_LENGTH;
  return (
    <>
      <Tag className="pre-wrap" tabIndex={Tag === 'pre' ? 0 : undefined}>
        {isTruncated ? `${text.slice(0, MAX_INITIAL_LENGTH)}…` : text}
      </Tag>
      {isTruncated && (
        <button onClick={() => setIsExpanded(true)}>
          Show all {text.length.toLocaleString()} characters
        </button>
      )}
    </>
  );
}
