#!/usr/bin/env node
import '#check-node-version';

// A static import would be parsed, and could fail on an old Node.js, before the check has run.
await import('./cli/run-cli.js');
