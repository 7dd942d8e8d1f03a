import { formatRelativeTime } from '../lib/format';

export function RelativeTime({ timestamp }: { timestamp: string }) {
  return (
    <time dateTime={timestamp} title={new Date(timestamp).toLocaleString()}>
      {formatRelativeTime(timestamp)}
    </time>
  );
}
