import { sqlMillisecondsUntil } from '../../infrastructure/database/sql-time.js';

/**
 * Returns the rest of a webhook's backoff, unless it has ended or the epoch has changed.
 *
 * Parameters: $1 the webhook id, $2 its epoch during the backoff.
 */
export const READ_BACKOFF = {
  name: 'read-webhook-backoff',
  text: `
    SELECT ${sqlMillisecondsUntil('not_before')} AS "delayMs"
    FROM webhooks WHERE id = $1 AND epoch = $2 AND not_before > now()`,
};
