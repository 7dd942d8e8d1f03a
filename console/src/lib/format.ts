const standardFormat = new Intl.NumberFormat('en');
const compactFormat = new Intl.NumberFormat('en', {
  notation: 'compact',
  maximumFractionDigits: 1,
});

const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Switches to compact notation (`120K`) from 100,000. */
export function formatNumber(value: number): string {
  return (value < 100_000 ? standardFormat : compactFormat).format(value);
}

export function formatCompactNumber(value: number): string {
  return compactFormat.format(value);
}

export function formatCost(value: number | null): string {
  if (value === null) return '–';
  return value > 0 && value < 1 ? value.toFixed(4) : value.toFixed(2);
}

export function formatDuration(ms: number | null | undefined): string {
  if (ms == null) return '–';
  if (ms < SECOND_MS) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < MINUTE_MS) return `${Number((ms / SECOND_MS).toFixed(1))} s`;
  if (ms < HOUR_MS) return `${Math.round(ms / MINUTE_MS)} min`;
  if (ms < 2 * DAY_MS) return `${Number((ms / HOUR_MS).toFixed(1))} h`;
  return `${Math.round(ms / DAY_MS)} d`;
}

/** @param timestamp An ISO 8601 time, past or future. */
export function formatRelativeTime(timestamp: string): string {
  const elapsedMs = Date.now() - Date.parse(timestamp);
  if (Math.abs(elapsedMs) < 5 * SECOND_MS) return 'just now';
  if (elapsedMs < 0) return `in ${formatDuration(-elapsedMs)}`;
  return `${formatDuration(Math.round(elapsedMs / SECOND_MS) * SECOND_MS)} ago`;
}

export function formatTimeOfDay(
  timestamp: string,
  timeStyle: 'short' | 'medium' = 'medium',
): string {
  return new Date(timestamp).toLocaleTimeString(undefined, { timeStyle });
}

/** Returns the suffix, because UUIDv7 values created at about the same time share their prefix. */
export function formatShortId(id: string): string {
  return id.slice(-8);
}
