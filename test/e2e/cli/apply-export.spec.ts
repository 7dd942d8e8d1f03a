import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { runCli } from '../../support/cli.js';
import { ADMIN_KEY, useTestCluster } from '../../support/test-cluster.js';

const YAML = `# Größe
models:
  small:
    api: anthropic
    baseUrl: https://api.anthropic.com
    model: m
    apiKey: \${MODEL_KEY}
agents:
  ping:
    kind: llm
    config:
      model: small
      instructions: |
        日本語で答えて。
        It costs $\${PRICE}.
      tools: { agents: [pong] }
  pong:
    kind: llm
    config: { model: small, tools: { agents: [ping] } }
`;

const baton = useTestCluster();

const runCommand = (args, cwd) =>
  runCli(args, {
    cwd,
    env: { BATON_URL: baton.url, BATON_KEY: ADMIN_KEY, MODEL_KEY: 'secret-key' },
  });

/** Writes `content` to `baton.yaml` in a new directory, and runs `baton apply` on it. */
async function applyFile(content, ...args) {
  const directory = await mkdtemp(join(process.env.TEST_DIRECTORY, 'apply-'));
  await writeFile(join(directory, 'baton.yaml'), content);
  return runCommand(['apply', '-f', 'baton.yaml', ...args], directory);
}

describe('baton apply with an invalid file', () => {
  const listModels = async () => (await baton.callAdminApi('GET', 'models')).body.items;

  test.each([
    [
      'a reference to an unknown agent',
      YAML.replace('[ping]', '[pang]'),
      /baton.yaml:19: agents.pong.config.tools.agents\[0\]: there is no agent "pang"/,
    ],
    [
      'an unknown field',
      YAML.replace('model: m\n', 'model: m\n    modle: m\n'),
      /baton.yaml:7: models.small: Unrecognized key: "modle"/,
    ],
    ['an unset variable', YAML.replace('MODEL_KEY', 'OTHER'), /baton.yaml:7: .*OTHER is not set/],
    [
      'an unsupported variable syntax',
      YAML.replace('MODEL_KEY', 'MODEL_KEY:-x'),
      /baton.yaml:7: .*write \$\{NAME\}/,
    ],
    [
      'a duplicate key',
      YAML.replace('  pong:', '  ping:'),
      /baton.yaml:17: Map keys must be unique/,
    ],
    ...['.inf', '.nan', '1e999'].map((number) => [
      `the number ${number}`,
      YAML.replace('model: m\n', `model: m\n    options: { seed: ${number} }\n`),
      /baton.yaml:7: models.small.options.seed: must be a finite number/,
    ]),
    ['a tab in the indentation', YAML.replace('    api:', '\tapi:'), /baton.yaml:4: Tabs/],
    ['invalid UTF-8', Buffer.from(YAML, 'latin1'), /baton.yaml:1: this is not UTF-8/],
    [
      'an invalid value in JSON',
      '{\n "agents": {\n  "a": { "kind": "modul" }\n }\n}',
      /baton.yaml:3: agents.a.kind: must be one of/,
    ],
  ])('reports the line of %s without applying anything', async (_, content, expectedError) => {
    const initialModels = await listModels();
    expect(await applyFile(content)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(expectedError),
    });
    expect(await listModels()).toEqual(initialModels);
  });
});

describe('with a valid file', () => {
  // The model has a different slug from that of the invalid files, so applying one would be visible.
  const VALID_YAML = YAML.replaceAll('small', 'large');
  let dryRunResult, statusAfterDryRun, applyResult;

  beforeAll(async () => {
    dryRunResult = await applyFile(VALID_YAML, '--dry-run');
    statusAfterDryRun = (await baton.callAdminApi('GET', 'agents/ping')).status;
    applyResult = await applyFile(`\uFEFF${VALID_YAML.replaceAll('\n', '\r\n')}`);
  });

  describe('baton apply --dry-run', () => {
    test('lists the resources that it would create', () => {
      expect(dryRunResult.stdout).toMatch(
        /^create models.large\n.*~ the secret apiKey.*3 would change, 0 unchanged/s,
      );
    });

    test('does not print secrets', () => {
      expect(dryRunResult.stdout).not.toContain('secret-key');
    });

    test('creates nothing', () => {
      expect(statusAfterDryRun).toBe(404);
    });

    test('prints a diff of a modified resource', async () => {
      const { stdout } = await applyFile(VALID_YAML.replace('model: m', 'model: n'), '--dry-run');
      expect(stdout).toMatch(/-model: m\n {2}\+model: n/);
    });
  });

  describe('baton apply', () => {
    test('applies a CRLF file with a byte order mark', () => {
      expect(applyResult.stdout).toMatch(/3 changed/);
    });

    test('stores a block scalar with its variable escape resolved', async () => {
      const { config } = (await baton.callAdminApi('GET', 'agents/ping')).body;
      expect(config.instructions).toBe('日本語で答えて。\nIt costs ${PRICE}.\n');
    });

    test('changes nothing for the same content in UTF-16', async () => {
      const { stdout } = await applyFile(Buffer.from(`\uFEFF${VALID_YAML}`, 'utf16le'));
      expect(stdout).toBe('0 changed, 3 unchanged.\n');
    });
  });

  describe('baton export', () => {
    let exportedYaml;
    beforeAll(async () => (exportedYaml = (await runCommand(['export'])).stdout));

    test('does not print secrets', () => {
      expect(exportedYaml).not.toContain('secret-key');
    });

    test('omits fields that have their default value', () => {
      expect(Object.keys(parse(exportedYaml).agents.ping)).toEqual(['kind', 'enabled', 'config']);
    });

    test('prints YAML that applies without changes', async () => {
      expect((await applyFile(exportedYaml)).stdout).toMatch(/^0 changed/);
    });

    test('prints JSON that applies without changes', async () => {
      const { stdout: exportedJson } = await runCommand(['export', '--json']);
      expect((await applyFile(exportedJson)).stdout).toMatch(/^0 changed/);
    });
  });
});

describe('baton apply with a module agent', () => {
  const MODULE_YAML = 'agents: { priced: { kind: module, config: { module: priced.mjs } } }';
  const writeAgentFile = (name, source) => writeFile(join(baton.agentsDirectory, name), source);

  beforeEach(async () => {
    await writeAgentFile('priced.mjs', `import './price.mjs'; export default { run() {} };`);
    await writeAgentFile('price.mjs', 'export default 40;');
    await baton.registerModuleAgent('priced.mjs', {}, 'priced');
  });

  test('changes nothing if the code is unchanged', async () => {
    expect((await applyFile(MODULE_YAML)).stdout).toBe('0 changed, 1 unchanged.\n');
  });

  test('reports changed code in a dry run', async () => {
    await writeAgentFile('price.mjs', 'export default 4000;');
    expect((await applyFile(MODULE_YAML, '--dry-run')).stdout).toBe(
      'update agents.priced\n  ~ the code\n1 would change, 0 unchanged.\n',
    );
  });

  test('registers changed code', async () => {
    const getDigest = async () =>
      (await baton.callAdminApi('GET', 'agents/priced')).body.codeDigest;
    const initialDigest = await getDigest();
    await writeAgentFile('price.mjs', 'export default 4000;');
    await applyFile(MODULE_YAML);
    expect(await getDigest()).not.toBe(initialDigest);
  });

  test('rejects broken code', async () => {
    await writeAgentFile('price.mjs', 'export default {');
    expect((await applyFile(MODULE_YAML)).stderr).toContain('price.mjs:1');
  });

  test('keeps the stored code if the node does not have the file', async () => {
    await rm(join(baton.agentsDirectory, 'priced.mjs'));
    expect((await applyFile(MODULE_YAML)).stdout).toBe('0 changed, 1 unchanged.\n');
  });
});

describe('an integer beyond 2^53', () => {
  test('stays exact through baton apply and baton export', async () => {
    const model = '{ api: anthropic, baseUrl: "https://a.example", model: m, retries: 1';
    await applyFile(`models:\n  exact: ${model}, options: { seed: 9100000000000000123 } }`);
    expect((await runCommand(['export'])).stdout).toContain('seed: 9100000000000000123');
  });
});
