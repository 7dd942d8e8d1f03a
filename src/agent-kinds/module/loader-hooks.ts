/**
 * Module resolution and loading hooks for agents' files. A file is imported under its real URL plus
 * the key of an instance, so that each version of an agent's code has its own modules.
 */
import { readFileSync } from 'node:fs';
import { createRequire, type LoadHookSync, registerHooks, type ResolveHookSync } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isRelativeSpecifier, isTypeScript, listCandidatePaths } from './module-code.js';
import type { StoredModules } from './stored-modules.js';

/** Packages that an agent can import without installing them. */
const PROVIDED_PACKAGES = /^(baton|@a2a-js\/sdk)(\/|$)/;
const INSTANCE_URL = /^(file:.*)(?:\?|%3F)code=([\w-]+)$/;
/** Followed by a key, the URL of an instance's substitute for `node:module`. */
const MODULE_API_URL = 'baton:module/';
const USE_STRICT = /^(?:\s|\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*(['"])use strict\1/;

/** The value is `undefined` for an instance that loads its files from disk. */
const instances = new Map<string, StoredModules | undefined>();

/**
 * Imports an agent's entry file. Node.js never unloads a module.
 *
 * @param key Unique to this call. Letters, digits and `-`.
 * @param modules If omitted, the files are read from disk.
 */
export function importInstance(
  key: string,
  entryPath: string,
  modules?: StoredModules,
): Promise<{ default?: unknown }> {
  if (instances.size === 0) registerHooks({ resolve: resolveHook, load: loadHook });
  instances.set(key, modules);
  return import(toInstanceUrl(key, entryPath, false)) as Promise<{ default?: unknown }>;
}

/** Returns the `require` of a stored file. The source text that `loadHook` generates calls it. */
export function createInstanceRequire(key: string, location: string | URL): NodeJS.Require {
  const parentPath = String(location).startsWith('file:')
    ? fileURLToPath(location)
    : String(location);
  const modules = instances.get(key);
  const diskRequire = createRequire(parentPath);
  const require = (specifier: string): unknown => {
    if (isModuleApi(specifier)) return (diskRequire(MODULE_API_URL + key) as ModuleApi).default;
    const path = modules?.resolvePath(specifier, parentPath, true);
    if (!path) return diskRequire(specifier);
    // Node.js caches what a specifier resolves to, and does not ask the hooks again.
    return diskRequire(toInstanceFilename(key, path));
  };
  return Object.assign(require, diskRequire);
}

const resolveHook: ResolveHookSync = (specifier, context, next) => {
  const isRequire = context.conditions.includes('require');
  if (specifier.startsWith(MODULE_API_URL)) return { url: specifier, shortCircuit: true };
  const target = parseInstanceUrl(
    isRequire && specifier.includes('?code=') ? pathToFileURL(specifier).href : specifier,
  );
  if (target) return { url: toInstanceUrl(target.key, target.path, isRequire), shortCircuit: true };

  const parent = parseInstanceUrl(context.parentURL);
  if (!parent) return next(specifier, context);
  const { key, modules } = parent;
  if (modules && isModuleApi(specifier)) return { url: MODULE_API_URL + key, shortCircuit: true };
  const path = modules?.resolvePath(specifier, parent.path, isRequire);
  if (path) return { url: toInstanceUrl(key, path, isRequire), shortCircuit: true };

  const isOwnFile = !modules && isRelativeSpecifier(specifier);
  const candidates = isOwnFile ? listCandidatePaths(specifier, false) : [];
  const attempts = [specifier, ...candidates].map((candidate) => () => next(candidate, context));
  if (PROVIDED_PACKAGES.test(specifier)) {
    attempts.push(() => next(specifier, { ...context, parentURL: import.meta.url }));
  }
  let firstError: unknown;
  for (const attempt of attempts) {
    try {
      const resolved = attempt();
      return isOwnFile ? { ...resolved, url: `${resolved.url}?code=${key}` } : resolved;
    } catch (error) {
      firstError ??= error;
    }
  }
  throw firstError;
};

const loadHook: LoadHookSync = (url, context, next) => {
  if (url.startsWith(MODULE_API_URL)) {
    const source = buildModuleApiSource(url.slice(MODULE_API_URL.length));
    return { format: 'module', source, shortCircuit: true };
  }
  const instance = parseInstanceUrl(url);
  if (!instance) return next(url, context);
  const { key, path, modules } = instance;
  if (!modules) {
    if (!/\.m?ts$/.test(path)) return next(url, context);
    const source = transpileSource(path, readFileSync(path, 'utf8'));
    return { format: 'module', source, shortCircuit: true };
  }
  const file = modules.getFile(path);
  const source = isTypeScript(path) ? transpileSource(path, file.source) : file.source;
  if (url.endsWith(`?code=${key}`)) return { format: file.format, source, shortCircuit: true };
  if (file.format === 'module')
    return { format: 'module', source: buildRequiredModuleSource(key, path), shortCircuit: true };
  const body =
    file.format === 'json' ? `module.exports = JSON.parse(${JSON.stringify(source)});` : source;
  return { format: 'commonjs', source: buildCommonJsSource(key, path, body), shortCircuit: true };
};

const isModuleApi = (specifier: string) => /^(node:)?module$/.test(specifier);

/** Node.js caches CommonJS modules by filename and ignores a query, so the key joins the filename. */
const toInstanceFilename = (key: string, path: string) => `${path}?code=${key}`;

function toInstanceUrl(key: string, path: string, isRequire: boolean): string {
  const modules = instances.get(key);
  return (modules && isRequire) || modules?.findFile(path)?.format === 'commonjs'
    ? pathToFileURL(toInstanceFilename(key, path)).href
    : `${pathToFileURL(path).href}?code=${key}`;
}

/** Returns `undefined` for a module that does not belong to an agent. */
function parseInstanceUrl(url = '') {
  const [, fileUrl = '', key = ''] = INSTANCE_URL.exec(url) ?? [];
  if (!instances.has(key)) return undefined;
  return { key, path: fileURLToPath(fileUrl), modules: instances.get(key) };
}

/** Adds no line, so that stack traces keep their line numbers. */
function buildCommonJsSource(key: string, path: string, source: string): string {
  const body = source.replace(/^#!/, '//');
  const directive = USE_STRICT.test(body) ? "'use strict';" : '';
  const hooks = `require(${JSON.stringify(import.meta.filename)})`;
  return `${directive}__filename = ${JSON.stringify(path)}; require = ${hooks}.createInstanceRequire('${key}', __filename); ${body}`;
}

/** `require` drops the query of an ES module's URL, so it gets a module that imports the real one. */
function buildRequiredModuleSource(key: string, path: string): string {
  return `import * as namespace from ${JSON.stringify(toInstanceUrl(key, path, false))};
    const get = (target, name) => (name === '__esModule' && 'default' in target) || target[name];
    const result = namespace['module.exports'] ?? new Proxy(namespace, { get });
    export { result as 'module.exports' };`;
}

type ModuleApi = { default: unknown };

/** The `createRequire` of Node.js would load files from disk. */
function buildModuleApiSource(key: string): string {
  return `import Module from 'node:module';
    import { createInstanceRequire } from ${JSON.stringify(import.meta.url)};
    export * from 'node:module';
    export const createRequire = (location) => createInstanceRequire('${key}', location);
    export default new Proxy(Module, {
      get: (target, name) => (name === 'createRequire' ? createRequire : target[name]),
    });`;
}

/** Uses esbuild, because Node's type stripping rejects enums and parameter properties. */
function transpileSource(path: string, source: string): string {
  const esbuild = createRequire(import.meta.url)('esbuild') as typeof import('esbuild');
  return esbuild.transformSync(source, {
    loader: 'ts',
    target: `node${process.versions.node}`,
    sourcefile: path,
    sourcemap: 'inline',
  }).code;
}
