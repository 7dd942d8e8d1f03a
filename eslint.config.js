import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

/** The directories of `src`, from the bottom up. Each may import only from those before it. */
const LAYERS = [
  'common',
  'protocol',
  'sdk',
  'infrastructure',
  'agent-kinds',
  'audit',
  'tasks',
  'rate-limits',
  'usage',
  'auth',
  'connections',
  'llm',
  'mcp-client',
  'agents',
  'webhooks',
  'scheduling',
  'messaging',
  'execution',
  'monitoring',
  'api',
  'app',
  'cli',
];

const message = 'Imports go in one direction; see docs/architecture.md.';
const zones = [
  ...LAYERS.map((layer, index) => ({
    target: `src/${layer}`,
    from: 'src',
    except: LAYERS.slice(0, index + 1).map((directory) => `./${directory}`),
    message,
  })),
  // Adapters share code through `messaging`, not with each other.
  ...['a2a', 'mcp', 'console'].map((adapter) => ({
    target: `src/api/!(${adapter})/**`,
    from: `src/api/${adapter}`,
    message,
  })),
];

export default defineConfig(
  { ignores: ['dist', '.baton', '.cache', 'console/src/admin-api.d.ts'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.jest } } },
  { files: ['console/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['src/**/*.ts', 'migrations/**/*.ts'],
    ignores: ['**/*.spec.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/parsers': { '@typescript-eslint/parser': ['.ts'] },
      'import-x/resolver-next': [createNodeResolver({ extensionAlias: { '.js': ['.ts', '.js'] } })],
    },
    rules: {
      'import-x/no-restricted-paths': ['error', { zones }],
    },
  },
);
