import { Injectable } from '@nestjs/common';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { getErrorMessage } from '../common/error-utils.js';
import { StartupError } from '../common/errors.js';
import { slugSchema } from '../common/validation.js';
import { forbidProtoKey } from '../infrastructure/config/record-schemas.js';
import { Settings } from '../infrastructure/config/settings.js';
import { YamlConfigFile } from '../infrastructure/config/yaml-config-file.js';
import { mcpOptionsShape } from './connection-kinds.js';

const serverSchema = z.strictObject({
  type: z.literal('stdio').optional(),
  command: z.string('is required; register a server that has a URL through the admin API').min(1),
  args: z.array(z.string()).default([]),
  env: forbidProtoKey(z.record(z.string(), z.string())).optional(),
  cwd: z.string().default('.'),
  ...mcpOptionsShape,
});

const fileSchema = z.object({ mcpServers: z.record(slugSchema, serverSchema) });

/** A program receives these as text, so `007` and `1.10` must not be read as numbers. */
const TEXT_FIELDS = /^mcpServers\.[^.]+\.(args\[|env\.)/;

export type LocalMcpServer = z.output<typeof serverSchema>;

/**
 * The stdio MCP servers in `BATON_MCP_FILE`. They run programs on the host, so defining one requires
 * write access to that file, and the admin API cannot.
 */
@Injectable()
export class LocalMcpServerService {
  readonly servers = new Map<string, LocalMcpServer>();

  constructor({ env: { BATON_MCP_FILE: path } }: Settings) {
    if (!path) return;
    try {
      const { mcpServers } = YamlConfigFile.read(path).parse(fileSchema, TEXT_FIELDS);
      for (const [slug, server] of Object.entries(mcpServers)) {
        this.servers.set(slug, { ...server, cwd: resolve(dirname(path), server.cwd) });
      }
    } catch (error) {
      throw new StartupError(`BATON_MCP_FILE: ${getErrorMessage(error)}`);
    }
  }
}
