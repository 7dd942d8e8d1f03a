const SHORT_DIGEST_LENGTH = 12;

export function CodeDigest({ digest }: { digest: string }) {
  return <code title={digest}>{digest.slice(0, SHORT_DIGEST_LENGTH)}</code>;
}
