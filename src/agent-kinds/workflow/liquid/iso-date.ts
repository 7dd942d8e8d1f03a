export interface IsoDate {
  /** `local` is a date and a time without a UTC offset. */
  form: 'date' | 'local' | 'instant';
  /** A date without an offset is read as UTC. */
  instant: Temporal.Instant;
  /** The UTC offset, or `UTC`. */
  timeZone: string;
}

const ISO_DATE =
  /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;
/** Exceeds the length of a day plus the largest UTC offset. */
const AMBIGUOUS_INTERVAL_MS = 48 * 3_600_000;

/** @returns `undefined` unless `value` is a valid ISO 8601 date, with or without a time. */
export function parseIsoDate(value: unknown): IsoDate | undefined {
  const [text, time, offset] = (typeof value === 'string' && ISO_DATE.exec(value.trim())) || [];
  if (!text) return undefined;
  try {
    const timeZone = offset && offset.toUpperCase() !== 'Z' ? offset : 'UTC';
    if (offset) return { form: 'instant', instant: Temporal.Instant.from(text), timeZone };
    const instant = Temporal.PlainDateTime.from(text).toZonedDateTime('UTC').toInstant();
    return { form: time ? 'local' : 'date', instant, timeZone };
  } catch {
    return undefined;
  }
}

/** @returns `undefined` if the order may depend on a time or an offset that only one date has. */
export function compareIsoDates(left: IsoDate, right: IsoDate): number | undefined {
  const intervalMs = Math.abs(left.instant.epochMilliseconds - right.instant.epochMilliseconds);
  if (left.form !== right.form && intervalMs < AMBIGUOUS_INTERVAL_MS) return undefined;
  return Temporal.Instant.compare(left.instant, right.instant);
}
