import type { z } from 'zod';
import { storableTextSchema } from '../common/validation.js';
import { createMessageSchema } from '../protocol/schemas.js';
import type { Message } from '../protocol/types.js';

const MAX_REFERENCES = 100;

/** An id that a caller chooses: of a message, a context or a webhook config. */
export function createCallerIdSchema(maxIdBytes: number): z.ZodString {
  return storableTextSchema.refine(
    (text) => Buffer.byteLength(text) <= maxIdBytes,
    `is over ${maxIdBytes} bytes (BATON_MAX_ID_BYTES)`,
  );
}

/** A message from a caller. Each adapter validates against it before it calls `sendMessage`. */
export function createCallerMessageSchema(maxIdBytes: number): z.ZodType<Message> {
  return createMessageSchema(createCallerIdSchema(maxIdBytes))
    .refine(({ role }) => role === 'ROLE_USER', { path: ['role'], error: 'must be ROLE_USER' })
    .refine(({ referenceTaskIds = [] }) => referenceTaskIds.length <= MAX_REFERENCES, {
      path: ['referenceTaskIds'],
      error: `must contain at most ${MAX_REFERENCES} ids`,
    });
}
