import { extname } from 'node:path';

/** The digest covers these fields, and they are stored. */
export interface SourceFile {
  /** Relative to `BATON_AGENTS_DIR`, with `/` as separator and symbolic links unresolved. */
  name: string;
  format: 'module' | 'commonjs' | 'json';
  source: string;
  /** The names of the imported files that only a `package.json` identifies, by specifier. */
  aliases?: Record<string, string>;
}

/** The code of a module agent: its entry file, followed by the files that it imports. */
export interface ModuleCode {
  digest: string;
  files: SourceFile[];
  /** It was read from the default `BATON_AGENTS_DIR`. */
  isExample: boolean;
}

export const isRelativeSpecifier = (specifier: string) => /^\.\.?(\/|$)/.test(specifier);

export const isTypeScript = (path: string) => /\.[mc]?ts$/.test(path);

/** Packages and binary modules are never stored, whichever way they are imported. */
export function isPackageFile(name: string): boolean {
  return name.split('/').includes('node_modules') || ['.node', '.wasm'].includes(extname(name));
}

/** Lists the files that `path` may mean. TypeScript files import each other as `./x.js` or `./x`. */
export function listCandidatePaths(path: string, isRequire: boolean): string[] {
  const base = path.replace(/\/$/, '');
  const requireSuffixes = isRequire ? ['.js', '.json', '/index.js', '/index.json'] : [];
  const suffixes = [...requireSuffixes, '.ts', '/index.ts'];
  if (base !== path)
    return suffixes.filter((suffix) => suffix.startsWith('/')).map((suffix) => base + suffix);
  return [path, path.replace(/js$/, 'ts'), ...suffixes.map((suffix) => path + suffix)];
}

/** Returns the path in a relative specifier. That of an `import` is a URL, so it is decoded. */
export function toRelativePath(specifier: string, isRequire: boolean): string {
  const path = isRequire ? specifier : decodeURIComponent(specifier.replace(/[?#].*/s, ''));
  return /(^|\/)\.\.?$/.test(path) ? `${path}/` : path;
}
