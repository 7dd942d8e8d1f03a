import { z } from 'zod';
import { protoEnum, protoList, protoObject, protoStruct } from './proto-json.js';
import type { Artifact, Message, Part } from './types.js';

const STANDARD_BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
const LENIENT_BASE64 = /^[\w+/\r\n-]*={0,2}\s*$/;

/**
 * Accepts bytes, or base64 in either alphabet with optional padding and line breaks. The output is
 * standard base64.
 */
const bytesSchema = z.unknown().transform((value, context) => {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (typeof value === 'string') {
    if (value.length % 4 === 0 && STANDARD_BASE64.test(value)) return value;
    if (LENIENT_BASE64.test(value)) return Buffer.from(value, 'base64').toString('base64');
  }
  context.addIssue('must be base64');
  return z.NEVER;
});

const partSchema: z.ZodType<Part> = protoObject({
  text: z.string().optional(),
  raw: bytesSchema.optional(),
  url: z
    .string()
    .refine((url) => URL.canParse(url), 'must be an absolute URL')
    .optional(),
  data: z.unknown().optional(),
  filename: z.string().optional(),
  mediaType: z.string().optional(),
  metadata: protoStruct.optional(),
}).superRefine((part, context) => {
  const nonDataCount = [part.text, part.raw, part.url].filter(
    (value) => value !== undefined,
  ).length;
  // Serializers that write every field send `data: null` in addition to the content field.
  if (nonDataCount > 0 && part.data === null) delete part.data;
  if (nonDataCount + (part.data === undefined ? 0 : 1) !== 1) {
    context.addIssue('must have exactly one of text, raw, url and data');
  }
});

export const partsSchema = protoList(partSchema).refine(
  (parts) => parts.length > 0,
  'must contain at least one part',
);

/** @param idSchema Validates the message's ids. Their constraints depend on the sender. */
export function createMessageSchema(idSchema: z.ZodString): z.ZodType<Message> {
  return protoObject({
    messageId: idSchema.min(1, 'is required'),
    contextId: idSchema.optional(),
    taskId: idSchema.optional(),
    role: protoEnum(['ROLE_USER', 'ROLE_AGENT']),
    parts: partsSchema,
    metadata: protoStruct.optional(),
    extensions: protoList(z.string()).optional(),
    referenceTaskIds: protoList(idSchema).optional(),
  });
}

export const artifactSchema: z.ZodType<Artifact> = protoObject({
  artifactId: z.string().min(1, 'is required'),
  name: z.string().optional(),
  description: z.string().optional(),
  // Executors often close an artifact with a chunk that has no parts.
  parts: protoList(partSchema).default([]),
  metadata: protoStruct.optional(),
  extensions: protoList(z.string()).optional(),
});
