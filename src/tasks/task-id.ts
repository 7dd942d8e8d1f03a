/**
 * Returns the lowest UUIDv7 with the given timestamp. Task ids are UUIDv7s, so this turns a time of
 * creation into a bound on the primary key.
 *
 * @param timeMs Milliseconds since the Unix epoch.
 */
export function getMinTaskId(timeMs: number): string {
  const hex = timeMs.toString(16).padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}-7000-8000-000000000000`;
}
