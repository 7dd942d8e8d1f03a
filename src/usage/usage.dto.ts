import { z } from 'zod';
import { storableTextSchema } from '../common/validation.js';

export const usageSchema = z
  .object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    cost: z
      .number()
      .nullable()
      .describe('The cost of the models that have prices; null if none has'),
  })
  .meta({ id: 'Usage' });

/** Rejects a client's name, which would silently match no task. */
export const ownerSchema = storableTextSchema.regex(
  /^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|anonymous|http.+#.+)$/,
  "must be a client's id, a token's issuer#subject, or anonymous",
);

const daySchema = z.iso.date('must be a day such as 2027-01-31').refine((text) => text >= '1970');

export const usageQuerySchema = z.object({
  by: z.enum(['agent', 'client', 'model', 'day']).default('agent'),
  agent: storableTextSchema.optional(),
  client: ownerSchema.optional(),
  since: daySchema.optional().describe('The first day, in UTC'),
  until: daySchema.optional().describe('The last day, inclusive'),
});

export const usageReportSchema = z.object({
  items: z.array(usageSchema.extend({ key: z.string() })),
});

export type UsageQuery = z.infer<typeof usageQuerySchema>;
export type UsageReportDto = z.infer<typeof usageReportSchema>;
export type Usage = z.infer<typeof usageSchema>;
