/**
 * Links a task and its retry, unless the task already has one.
 *
 * Parameters: $1 the id of the original, $2 that of the retry. Returns the id of the retry that
 * the original has afterwards, or no row if the original has been deleted.
 */
export const LINK_RETRY = {
  name: 'link-retry',
  text: `
    WITH updated_retry AS (
      UPDATE tasks SET retry_of = $1 WHERE id = $2
    ), updated_original AS (
      UPDATE tasks SET retried_as = coalesce(retried_as, $2) WHERE id = $1 RETURNING retried_as
    )
    SELECT retried_as AS "retriedAs" FROM updated_original`,
};
