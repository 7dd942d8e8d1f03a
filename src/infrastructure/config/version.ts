import { createRequire } from 'node:module';

// The path is relative to the compiled file in `dist`.
const manifest = createRequire(import.meta.url)('#package.json') as { version: string };

export const VERSION = manifest.version;
