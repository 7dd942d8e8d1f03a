/**
 * Builds the security headers of the operators' pages. Under them, content from an agent can neither
 * run scripts nor send requests to another origin.
 *
 * @param extraStyleSources Appended to the `style-src` directive.
 */
export function buildPageHeaders(extraStyleSources = ''): Record<string, string> {
  const directives = [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' ${extraStyleSources}`.trim(),
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'self'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  return {
    'Content-Security-Policy': directives.join('; '),
    'X-Content-Type-Options': 'nosniff',
    'Referrer-Policy': 'same-origin',
  };
}
