import type { Plugin } from 'esbuild';
import { dirname, relative, sep } from 'node:path';
import { isPackageFile, isTypeScript, type SourceFile } from './module-code.js';

export interface Import {
  specifier: string;
  isRequire: boolean;
  /** The importing file does not load without it. */
  isStatic?: boolean;
}

const CODE_EXTENSION = /\.([mc]?[jt]s|json)$/;

/** The literal imports that esbuild does not report. A match that names no file is ignored. */
const UNREPORTED_IMPORT =
  /\b(require|createRequire\([^()]*\)|import\(\s*new URL)\(\s*(['"`])(\.\.?\/[^'"`\n]*)\2/g;

/**
 * Parses a file without running it. For a specifier with a variable part, such as
 * `./locales/${language}.js`, it lists every file that matches.
 *
 * @throws Error if `source` has a syntax error.
 */
export async function listImports(
  path: string,
  source: string,
): Promise<{ format: SourceFile['format']; imports: Import[] }> {
  if (path.endsWith('.json')) return { format: 'json', imports: [] };
  const isModule = /\.(mjs|m?ts)$/.test(path);
  // Top-level `await` parses only as an ES module, and sloppy mode only as CommonJS.
  const { hasModuleSyntax, imports } = await parseFile(path, source, 'esm').catch(
    (error: unknown) => {
      if (isModule) throw error;
      return parseFile(path, source, 'cjs');
    },
  );
  for (const [, callee = '', , specifier = ''] of source.matchAll(UNREPORTED_IMPORT))
    imports.push({ specifier, isRequire: !callee.startsWith('import') });
  const isCommonJs = /\.c[jt]s$/.test(path) || !(isModule || hasModuleSyntax);
  return { format: isCommonJs ? 'commonjs' : 'module', imports };
}

async function parseFile(path: string, source: string, format: 'esm' | 'cjs') {
  const { build } = await import('esbuild');
  const directory = dirname(path);
  const imports: Import[] = [];
  const recordImports: Plugin = {
    name: 'record-imports',
    setup(plugin) {
      plugin.onResolve({ filter: /^/ }, ({ path: specifier, kind }) => {
        const isStatic = kind === 'import-statement';
        imports.push({ specifier, isRequire: kind === 'require-call', isStatic });
        return { external: true };
      });
      // Only the matches of a variable specifier are loaded, because they bypass `onResolve`.
      plugin.onLoad({ filter: /^/ }, ({ path: matchPath }) => {
        const specifier = `./${relative(directory, matchPath).replaceAll(sep, '/')}`;
        if (CODE_EXTENSION.test(specifier) && !isPackageFile(specifier))
          imports.push({ specifier, isRequire: true });
        return { contents: '{}', loader: 'json' };
      });
    },
  };
  const { metafile } = await build({
    stdin: {
      contents: source,
      sourcefile: path,
      resolveDir: directory,
      loader: isTypeScript(path) ? 'ts' : 'js',
    },
    format,
    platform: 'node',
    bundle: true,
    write: false,
    metafile: true,
    tsconfigRaw: {},
    logLevel: 'silent',
    plugins: [recordImports],
  });
  const hasModuleSyntax = Object.values(metafile.inputs).some((input) => input.format === 'esm');
  return { hasModuleSyntax, imports };
}
