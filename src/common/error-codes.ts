/**
 * Every error code, by category. Clients match on the codes, so a released one never changes its
 * name or its category. An adapter translates the category to a status of its own protocol.
 */
export const ERROR_CODES = {
  invalid: [
    'validation-failed',
    'extension-required',
    'media-type-not-supported',
    'extended-card-not-supported',
  ],
  malformed: ['malformed-request'],
  'too-large': ['request-too-large', 'task-too-large'],
  unauthenticated: ['credentials-required', 'credentials-invalid'],
  forbidden: ['role-required', 'grant-required', 'origin-not-allowed', 'operation-not-allowed'],
  'not-found': [
    'route-not-found',
    'agent-not-found',
    'task-not-found',
    'client-not-found',
    'api-key-not-found',
    'group-not-found',
    'model-not-found',
    'mcp-server-not-found',
    'budget-not-found',
    'webhook-not-found',
    'signing-key-not-found',
  ],
  conflict: [
    'agent-disabled',
    'task-finished',
    'task-not-cancelable',
    'task-not-retryable',
    'task-not-awaiting-input',
    'task-already-retried',
    'task-is-child',
    'question-not-open',
    'owner-deleted',
    'resource-in-use',
    'resource-read-only',
    'concurrent-modification',
    'last-admin',
  ],
  'rate-limited': ['request-limit-exceeded', 'stream-limit-exceeded', 'task-limit-exceeded'],
  unavailable: [
    'database-unavailable',
    'queue-unavailable',
    'identity-provider-unavailable',
    'node-overloaded',
  ],
} as const;

export type ErrorCategory = keyof typeof ERROR_CODES;

export type ErrorCode<Category extends ErrorCategory = ErrorCategory> =
  (typeof ERROR_CODES)[Category][number];
