import { useState } from 'react';

export function CopyButton({ text }: { text: string }) {
  const [label, setLabel] = useState('Copy');
  // The Clipboard API exists only in secure contexts (HTTPS or loopback).
  if (!navigator.clipboard) return null;

  const copyText = () =>
    navigator.clipboard.writeText(text).then(
      () => setLabel('Copied'),
      () => setLabel('Not allowed'),
    );

  return (
    <button onClick={copyText} onBlur={() => setLabel('Copy')}>
      {label}
    </button>
  );
}
