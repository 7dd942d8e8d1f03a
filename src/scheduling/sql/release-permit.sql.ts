/**
 * Stops counting a leased task toward its agent's `concurrency`. The column `aside` is
 * `TaskEntity.permitState`.
 *
 * Parameters: $1 the task id, $2 its epoch.
 */
export const RELEASE_PERMIT = {
  name: 'step-aside',
  text: `UPDATE tasks SET aside = 'waiting' WHERE id = $1 AND epoch = $2`,
};
