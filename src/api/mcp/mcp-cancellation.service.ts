import { Injectable } from '@nestjs/common';
import { hash } from 'node:crypto';
import { DatabaseService } from '../../infrastructure/database/database.service.js';
import { PgChannel } from '../../infrastructure/database/pg-channel.js';
import { PgListenerService } from '../../infrastructure/database/pg-listener.service.js';

/** A client may disconnect first and send its cancellation afterward, so a listener stays this long. */
const DISCONNECT_GRACE_PERIOD_MS = 5000;

const NOTIFY_CANCELLATION = {
  name: 'notify-mcp-cancel',
  text: `SELECT pg_notify('${PgChannel.mcpCanceled}', $1)`,
};

export interface McpRequestIdentity {
  /** The caller's id, or `undefined` for an anonymous caller. */
  owner: string | undefined;
  sessionId: string;
  /** The JSON-RPC id, which is unique only within its session. */
  requestId: unknown;
}

/**
 * Before MCP 2026-07-28, a client cancels a request with a separate notification, which any node
 * may receive. This service forwards it to the node that handles the request.
 */
@Injectable()
export class McpCancellationService {
  private readonly listeners = new Map<string, () => void>();

  constructor(
    private readonly database: DatabaseService,
    pgListener: PgListenerService,
  ) {
    pgListener.listen(PgChannel.mcpCanceled, {
      onNotification: (key) => this.listeners.get(key)?.(),
      onReconnect: () => {},
    });
  }

  async publishCancellation(identity: McpRequestIdentity): Promise<void> {
    await this.database.write(NOTIFY_CANCELLATION, [getRequestKey(identity)]);
  }

  /** @returns A function that removes `listener`. Call it when the request has closed. */
  addListener(
    identity: McpRequestIdentity,
    listener: () => void,
  ): (hasDisconnected: boolean) => void {
    const key = getRequestKey(identity);
    this.listeners.set(key, listener);
    const removeListener = () => {
      if (this.listeners.get(key) === listener) this.listeners.delete(key);
    };
    return (hasDisconnected) => {
      if (hasDisconnected) setTimeout(removeListener, DISCONNECT_GRACE_PERIOD_MS).unref();
      else removeListener();
    };
  }
}

function getRequestKey({ owner, sessionId, requestId }: McpRequestIdentity): string {
  return hash('sha256', JSON.stringify([owner, sessionId, requestId]));
}
