/** The package's entry point: what agent authors import from `baton`. */
export { State } from './protocol/states.js';
export type * from './protocol/types.js';
export { type Agent, defineAgent } from './sdk/agent.js';
export type * from './sdk/calls.js';
export type * from './sdk/content.js';
export { CallError, RetryableError } from './sdk/errors.js';
export type * from './sdk/generation.js';
export type * from './sdk/mcp.js';
export type * from './sdk/serialized.js';
export type * from './sdk/turn.js';
