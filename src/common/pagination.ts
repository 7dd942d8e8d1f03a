import { z } from 'zod';

export interface Page<Item> {
  items: Item[];
  /** Absent on the last page. */
  nextCursor?: string;
}

/** Creates the schema of an opaque cursor, which encodes a list position as JSON in base64url. */
export function createCursorSchema<Position>(positionSchema: z.ZodType<Position>) {
  return z.string().transform((cursor, context) => {
    try {
      return positionSchema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
    } catch {
      context.addIssue('must be a cursor that a previous page returned');
      return z.NEVER;
    }
  });
}

/** The position of a row whose key is a `bigint`. */
export const bigintPositionSchema = z.string().regex(/^\d{1,18}$/);

export function createPageQuerySchema<Position>(positionSchema: z.ZodType<Position>) {
  return z.object({
    limit: z.coerce.number().int().min(1).max(200).default(50),
    cursor: createCursorSchema(positionSchema)
      .optional()
      .describe('The `nextCursor` of the previous page'),
  });
}

export function createPageSchema(itemSchema: z.ZodType) {
  return z.object({ items: z.array(itemSchema), nextCursor: z.string().optional() });
}

/**
 * Builds a page of at most `limit` items.
 *
 * @param rows Up to `limit + 1` rows. The extra row indicates that there is a next page.
 * @param getPosition Returns the JSON value that `nextCursor` encodes for the page's last row.
 */
export function toPage<Row>(
  rows: Row[],
  limit: number,
  getPosition: (row: Row) => unknown,
): Page<Row> {
  const items = rows.slice(0, limit);
  const lastRow = items.at(-1);
  if (rows.length <= limit || lastRow === undefined) return { items };
  const nextCursor = Buffer.from(JSON.stringify(getPosition(lastRow))).toString('base64url');
  return { items, nextCursor };
}

export function mapPage<Item, Mapped>(
  page: Page<Item>,
  mapItem: (item: Item) => Mapped,
): Page<Mapped> {
  return { ...page, items: page.items.map(mapItem) };
}
