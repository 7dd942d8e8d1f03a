/** Returns SQL for the whole milliseconds until `time`, an SQL expression, by the database's clock. */
export const sqlMillisecondsUntil = (time: string) =>
  `ceil(extract(epoch FROM ${time} - now()) * 1000)::float8`;
