import { SQL_IS_THROTTLED } from './fragments.js';

/**
 * Counts, for each agent, the throttled tasks that could be claimed now. `free_places` locks the
 * agent, so the rows are sorted to make concurrent statements take the locks in the same order.
 */
export const COUNT_AVAILABLE_PERMITS = {
  name: 'find-vacancies',
  text: `
    SELECT agent, least(count(*), free_places(agent))::integer AS "permitCount"
    FROM tasks WHERE ${SQL_IS_THROTTLED} GROUP BY agent ORDER BY agent`,
};
