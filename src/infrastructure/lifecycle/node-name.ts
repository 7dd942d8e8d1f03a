import { hostname } from 'node:os';

/** Identifies this process to operators. */
export const NODE_NAME = `${hostname()}/${process.pid}`;
