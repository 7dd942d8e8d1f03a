import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import { z } from 'zod';
import type {
  ConfigurationChangeDto,
  ConfigurationExportDto,
} from '../../agents/configuration/configuration.dto.js';
import { getErrorMessage } from '../../common/error-utils.js';
import { parseJson } from '../../common/json.js';
import { YamlConfigFile } from '../../infrastructure/config/yaml-config-file.js';
import { CliError, printJson, printText } from '../output.js';
import type { GlobalOptions } from '../target.js';
import { AdminApiError, callAdminApi } from './admin-api.js';

export interface ApplyOptions extends GlobalOptions {
  file: string;
  dryRun?: boolean;
}

const documentSchema = z.looseObject({}, 'must have agents, models or mcpServers');

export async function applyConfiguration(options: ApplyOptions): Promise<void> {
  const { dryRun } = options;
  const { file, body } = readConfigurationFile(options.file);
  const { changes } = await callAdminApi<{ changes: ConfigurationChangeDto[] }>(
    options,
    'POST',
    ['configuration'],
    { query: { dryRun }, body },
  ).catch((error: unknown) => {
    if (!(error instanceof AdminApiError) || error.violations.length === 0) throw error;
    throw new CliError(`${file.formatViolations(error.violations).message}\nNothing was changed.`);
  });
  if (options.json) return printJson({ dryRun: dryRun ?? false, changes });

  const effectiveChanges = changes.filter(({ action }) => action !== 'none');
  for (const change of effectiveChanges) {
    printText(`${change.action} ${change.section}.${change.slug}`);
    const diffLines = dryRun ? formatDiff(change) : [];
    const secretLines = change.secrets.map((name) => `~ the secret ${name}`);
    const codeLines = change.code ? ['~ the code'] : [];
    for (const line of [...diffLines, ...codeLines, ...secretLines]) printText(`  ${line}`);
  }
  const changedCount = effectiveChanges.length;
  const outcome = dryRun ? 'would change' : 'changed';
  printText(`${changedCount} ${outcome}, ${changes.length - changedCount} unchanged.`);
}

export async function exportConfiguration(options: GlobalOptions): Promise<void> {
  const { configuration, secrets } = await callAdminApi<ConfigurationExportDto>(options, 'GET', [
    'configuration',
  ]);
  const document = parseJson(JSON.stringify(configuration, escapeInterpolation));
  if (options.json) return printJson(document);
  if (secrets.length > 0) {
    printText(
      '# These secrets are omitted. Applying this file to the same installation keeps them.',
    );
  }
  for (const path of secrets) printText(`#   ${path}`);
  // `printText` would replace control characters, and so change the values.
  process.stdout.write(toYaml(document));
}

function readConfigurationFile(path: string): { file: YamlConfigFile; body: object } {
  try {
    const file = YamlConfigFile.read(path);
    return { file, body: file.parse(documentSchema) };
  } catch (error) {
    throw new CliError(getErrorMessage(error));
  }
}

function formatDiff({ before, after }: ConfigurationChangeDto): string[] {
  const { hunks } = structuredPatch('', '', before ? toYaml(before) : '', toYaml(after), '', '', {
    context: 2,
  });
  return hunks.flatMap((hunk, index) => (index > 0 ? [' …', ...hunk.lines] : hunk.lines));
}

/** A JSON replacer that escapes `${`, which `apply` would read as an environment variable. */
function escapeInterpolation(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('${', () => '$${') : value;
}

function toYaml(value: unknown): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
}
