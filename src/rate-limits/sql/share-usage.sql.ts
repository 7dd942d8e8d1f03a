import type { StatementExecutor } from '../../infrastructure/database/database.service.js';

export interface UsageCounts {
  /** The requests in the current minute. */
  requests: number;
  /** The streams that are open. */
  streams: number;
}

// A node that has not reported for 3 seconds is assumed to be down, so its streams do not count.
const SHARE_USAGE = {
  name: 'share-usage',
  text: `
    WITH published AS (
      INSERT INTO usage (subject, node, minute, requests, streams)
      SELECT subject, $1, $2, requests, streams
      FROM unnest($3::text[], $4::integer[], $5::integer[]) AS input (subject, requests, streams)
      ON CONFLICT (subject, node) DO UPDATE SET
        minute = excluded.minute, requests = excluded.requests, streams = excluded.streams, seen_at = now()
    )
    SELECT subject,
      coalesce(sum(requests) FILTER (WHERE minute = $2), 0)::integer AS requests,
      coalesce(sum(streams) FILTER (WHERE seen_at > now() - interval '3 seconds'), 0)::integer AS streams
    FROM usage WHERE subject = ANY ($3) AND node <> $1 GROUP BY subject`,
};

/**
 * Publishes a node's counts by subject.
 *
 * @param minute The number of minutes since the epoch.
 * @returns The totals of the other nodes, for those of the subjects that they have reported.
 */
export async function shareUsage(
  database: StatementExecutor,
  nodeId: string,
  minute: number,
  localCounts: Map<string, UsageCounts>,
): Promise<Map<string, UsageCounts>> {
  const counts = [...localCounts.values()];
  const rows = await database.write<UsageCounts & { subject: string }>(SHARE_USAGE, [
    nodeId,
    minute,
    [...localCounts.keys()],
    counts.map(({ requests }) => requests),
    counts.map(({ streams }) => streams),
  ]);
  return new Map(rows.map((row) => [row.subject, row]));
}
