import { getStatusClassName } from '../lib/status';

export function StatusBadge({ status }: { status: string }) {
  return <span className={`badge ${getStatusClassName(status)}`}>{status}</span>;
}
