/**
 * Clears a task's `permitState` if a permit is available. Otherwise it sets it to `returning`, which
 * reserves the next permit ahead of throttled tasks.
 *
 * Parameters: $1 the task id, $2 its epoch, $3 its agent.
 */
export const REACQUIRE_PERMIT = {
  name: 'step-back',
  text: `
    UPDATE tasks SET aside = CASE WHEN (SELECT free_places($3, true)) <= 0 THEN 'returning' END
    WHERE id = $1 AND epoch = $2 AND aside IS NOT NULL RETURNING aside AS "permitState"`,
};
