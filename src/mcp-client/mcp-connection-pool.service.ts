import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { isDeepStrictEqual } from 'node:util';
import { ConnectionRepository } from '../connections/connection.repository.js';
import { LocalMcpServerService } from '../connections/local-mcp-server.service.js';
import { Settings } from '../infrastructure/config/settings.js';
import { OutboundHttpService } from '../infrastructure/outbound-http/outbound-http.service.js';
import { ANONYMOUS_OWNER, type StoredTask } from '../tasks/stored-task.js';
import { McpConnection } from './mcp-connection.js';

const IDLE_SESSION_TTL_MS = 600_000;

/**
 * Keeps this process's connections to MCP servers, and replaces one when its settings change. A
 * server may keep a caller's data in its session, so each caller has its own.
 */
@Injectable()
export class McpConnectionPool implements OnApplicationShutdown {
  private readonly connections: LRUCache<string, McpConnection>;
  /** The servers whose latest connection had no session. All callers share a connection to them. */
  private readonly statelessUrls = new Set<string>();

  constructor(
    private readonly connectionRepository: ConnectionRepository,
    private readonly localMcpServers: LocalMcpServerService,
    private readonly outboundHttp: OutboundHttpService,
    { env }: Settings,
  ) {
    this.connections = new LRUCache({
      max: env.BATON_MCP_SESSIONS,
      ttl: IDLE_SESSION_TTL_MS,
      ttlAutopurge: true,
      updateAgeOnGet: true,
      dispose: (connection) => connection.closeWhenIdle(),
    });
  }

  /** @throws Error if no local or registered MCP server has this slug. */
  async getConnection(
    slug: string,
    task: Pick<StoredTask, 'id' | 'owner'>,
  ): Promise<McpConnection> {
    const settings =
      this.localMcpServers.servers.get(slug) ??
      (await this.connectionRepository.find('mcp-server', slug));
    if (!settings) throw new Error(`There is no MCP server "${slug}".`);
    const url = 'url' in settings ? settings.url : undefined;
    const isShared = settings.sharedSession || (url !== undefined && this.statelessUrls.has(url));
    const key = isShared
      ? slug
      : `${slug} ${task.owner === ANONYMOUS_OWNER ? task.id : task.owner}`;
    const existing = this.connections.get(key);
    if (existing && isDeepStrictEqual(existing.settings, settings)) return existing;

    const connection = new McpConnection(slug, settings, this.outboundHttp, (sessionId) => {
      if (url) this.statelessUrls[sessionId ? 'delete' : 'add'](url);
    });
    this.connections.set(key, connection, { ttl: isShared ? 0 : IDLE_SESSION_TTL_MS });
    return connection;
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all(Array.from(this.connections.values(), (connection) => connection.close()));
  }
}
