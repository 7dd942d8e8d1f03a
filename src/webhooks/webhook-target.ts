import { z } from 'zod';
import { protoObject, protoOptional } from '../protocol/proto-json.js';

const headerValueSchema = z
  .string()
  .regex(/^[ -~]{0,8192}$/, 'must be at most 8,192 printable ASCII characters');

const urlSchema = z
  .string()
  .max(4096)
  .refine((text) => /^https?:\/\//i.test(text) && URL.canParse(text), {
    error: 'must be an http or https URL',
    abort: true,
  })
  .refine((text) => {
    const { username, password } = new URL(text);
    return !username && !password;
  }, 'must not contain a username or a password; put them in authentication');

/** The fields of a push notification config that specify its destination and credentials. */
export const webhookTargetShape = {
  url: urlSchema,
  token: protoOptional([''], headerValueSchema),
  authentication: protoObject({
    scheme: z.string().regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, 'must be a scheme such as Bearer'),
    credentials: protoOptional([''], headerValueSchema),
  }).optional(),
};

export type WebhookTarget = z.output<z.ZodObject<typeof webhookTargetShape>>;

/** A push notification config in the A2A 1.0 form that is returned to its owner. */
export interface PushConfig extends WebhookTarget {
  id: string;
  taskId: string;
}

/** Binds an encrypted target to its task. If this string changed, stored targets would not decrypt. */
export function getTargetAssociatedData(taskId: string): string {
  return `webhooks of ${taskId}`;
}
