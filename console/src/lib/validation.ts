import { ApiError } from './api';

const SLUG_PATTERN = /^[a-z0-9][a-z0-9_-]{0,63}$/;

/** Creates an error that `Form` displays at `field`, like a validation error from the server. */
export function createFieldError(field: string, description: string): ApiError {
  return new ApiError(description, 400, [{ field, description }]);
}

/**
 * Validates a slug on the client because it becomes a URL path segment: an empty one would match
 * another route and produce a misleading error.
 */
export function parseSlug(slug: unknown): string {
  if (typeof slug === 'string' && SLUG_PATTERN.test(slug)) return slug;
  throw createFieldError('slug', 'must be lowercase letters, digits, "-" and "_"');
}

/**
 * Prevents a create form from overwriting an existing resource, since `PUT` is an upsert.
 * @param lookup A `GET` request for the resource.
 */
export async function assertSlugAvailable(lookup: Promise<{ response: Response }>): Promise<void> {
  const { response } = await lookup;
  if (response.ok) throw createFieldError('slug', 'is taken');
}
