export const SECURITY_SCHEMES = ['apiKey', 'bearer', 'oauth2', 'openIdConnect'] as const;

export type SecurityScheme = (typeof SECURITY_SCHEMES)[number];
