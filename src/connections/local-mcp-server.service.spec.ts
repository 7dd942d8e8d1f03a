import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Settings } from '../infrastructure/config/settings.js';
import { LocalMcpServerService } from './local-mcp-server.service.js';

describe('a server in BATON_MCP_FILE', () => {
  let directory: string;
  beforeAll(async () => (directory = await mkdtemp(join(tmpdir(), 'baton-'))));
  afterAll(() => rm(directory, { recursive: true }));

  async function readServer(fields: string) {
    const path = join(directory, 'mcp.yaml');
    await writeFile(path, `mcpServers: { a: { command: node, ${fields} } }`);
    return new LocalMcpServerService({ env: { BATON_MCP_FILE: path } } as Settings).servers.get(
      'a',
    );
  }

  test.each(['007', '1.10', '0x1F', '1e3', '.inf', 'True'])(
    'keeps the text %s in args and env',
    async (text) => {
      expect(
        await readServer(`args: [${text}], env: { A: ${text} }, timeoutMs: 100`),
      ).toMatchObject({
        args: [text],
        env: { A: text },
        timeoutMs: 100,
      });
    },
  );

  test('cannot have an object as an argument', async () => {
    await expect(readServer('args: [{ a: 1 }]')).rejects.toThrow('mcpServers.a.args[0]');
  });
});
