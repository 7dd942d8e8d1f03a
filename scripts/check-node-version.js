/**
 * Exits with a one-line error on a Node.js older than `engines.node`. It runs before the build and
 * before any other module is loaded, so it uses only syntax that old versions can parse.
 */
import { readFileSync } from 'node:fs';

const manifest = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const minimum = manifest.engines.node.replace('>=', '');

if (process.versions.node.localeCompare(minimum, 'en', { numeric: true }) < 0) {
  console.error(`baton: Node.js ${minimum} or later is required, but this is ${process.version}.`);
  process.exit(1);
}
