import { z } from 'zod';

export const PROBLEM_TYPE_PREFIX = 'urn:baton:error:';

export const problemSchema = z
  .object({
    type: z.string().describe(`\`${PROBLEM_TYPE_PREFIX}\` followed by a stable error code`),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    retriedAs: z.string().optional().describe('For `task-already-retried`: the id of the retry'),
    rootTaskId: z.string().optional().describe('For `task-is-child`: the task to retry instead'),
    errors: z.array(z.object({ field: z.string(), description: z.string() })).optional(),
  })
  .meta({ id: 'Problem', description: 'The problem details of an error (RFC 9457).' });
