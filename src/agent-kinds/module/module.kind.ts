import type { AgentExecutor } from '@a2a-js/sdk/server';
import { z } from 'zod';
import { getErrorMessage } from '../../common/error-utils.js';
import { UnavailableError } from '../../common/errors.js';
import { withTimeout } from '../../common/timeout.js';
import { slugSchema, storableTextSchema } from '../../common/validation.js';
import type { Agent } from '../../sdk/agent.js';
import { type AgentKind, type AgentKindContext, toDependencies } from '../agent-kind.js';
import { adaptExecutor } from './executor-adapter.js';
import { importInstance } from './loader-hooks.js';
import {
  createModuleError,
  createModuleNotFoundError,
  findModulePath,
} from './read-module-code.js';
import { StoredModules } from './stored-modules.js';

const LOAD_TIMEOUT_MS = 10_000;
const MIN_RELOAD_DELAY_MS = 100;
const MAX_RELOAD_DELAY_MS = 60_000;

const moduleConfigSchema = z.strictObject({
  module: storableTextSchema
    .regex(/\.([mc]?js|m?ts)$/, 'must name a .js, .mjs, .cjs, .ts or .mts file')
    .meta({
      description: 'A file path relative to BATON_AGENTS_DIR',
      examples: ['researcher.mjs'],
    }),
  agents: z.array(slugSchema).max(1000).optional().describe('The agents that this agent may call'),
});

/** The last import of one version of an agent's code. */
interface Instance {
  agent: Promise<Agent>;
  importCount: number;
  /** Set if the import failed: when it may be repeated, on the clock of `performance.now`. */
  reloadAt?: number;
}

/** By the code's digest, or by the id of a revision that stores no code. */
const instances = new Map<string, Instance>();

/** An agent that is implemented by JavaScript or TypeScript files, which its revision stores. */
export const moduleKind: AgentKind<z.infer<typeof moduleConfigSchema>> = {
  configSchema: moduleConfigSchema,

  listDependencies: ({ agents }) => toDependencies('agent', 'config.agents', agents),

  /** Reading the code has already checked its syntax. */
  validateConfig: ({ module }, { code, agentsDirectory }) =>
    code ? Promise.resolve() : Promise.reject(createModuleNotFoundError(module, agentsDirectory)),

  load({ module }, context) {
    const version = context.code?.digest ?? context.revisionId;
    const previous = instances.get(version);
    // Node.js keeps a failed import in memory too, so tasks repeat one only after a backoff.
    const isReloadDue =
      previous?.reloadAt !== undefined &&
      (context.isRegistration || performance.now() >= previous.reloadAt);
    if (previous && !isReloadDue) return previous.agent;

    const importCount = (previous?.importCount ?? 0) + 1;
    const key = importCount === 1 ? version : `${version}-${importCount}`;
    const instance: Instance = { agent: importAgent(module, key, context), importCount };
    instances.set(version, instance);
    instance.agent.catch((error: unknown) => {
      const delayMs = Math.min(MIN_RELOAD_DELAY_MS * 2 ** (importCount - 1), MAX_RELOAD_DELAY_MS);
      instance.reloadAt = error instanceof UnavailableError ? 0 : performance.now() + delayMs;
    });
    return instance.agent;
  },
};

async function importAgent(
  module: string,
  key: string,
  { code, agentsDirectory }: AgentKindContext,
): Promise<Agent> {
  const modules = code && new StoredModules(await code.getFiles(), agentsDirectory);
  const entryPath = modules?.entryPath ?? (await findModulePath(module, agentsDirectory));
  if (!entryPath) throw createModuleNotFoundError(module, agentsDirectory);
  try {
    const moduleExports = await withTimeout(
      importInstance(key, entryPath, modules),
      LOAD_TIMEOUT_MS,
      () => {
        throw new Error(`the import timed out after ${LOAD_TIMEOUT_MS / 1000} s`);
      },
    );
    return toAgent(moduleExports.default);
  } catch (error) {
    throw createModuleError(`${module} failed to load: ${getErrorMessage(error)}`);
  }
}

function toAgent(defaultExport: unknown): Agent {
  if (hasMethod(defaultExport, 'execute')) return adaptExecutor(defaultExport as AgentExecutor);
  if (hasMethod(defaultExport, 'run')) return defaultExport as Agent;
  if (typeof defaultExport === 'function' && hasMethod(defaultExport.prototype, 'execute')) {
    return adaptExecutor(new (defaultExport as new () => AgentExecutor)());
  }
  throw new Error('its default export must be defineAgent({ run }) or an AgentExecutor');
}

function hasMethod(value: unknown, name: string): boolean {
  return typeof (value as Record<string, unknown> | undefined)?.[name] === 'function';
}
