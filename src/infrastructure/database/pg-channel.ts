/** The channels for LISTEN and NOTIFY. */
export const PgChannel = {
  /** The configuration changed. The payload is its new version. */
  config: 'baton_config',
  /**
   * Tasks have new events. The payload is the writer's process id and the task ids,
   * space-separated.
   */
  events: 'baton_events',
  /** A run lost its lease. The payload is the task's id and its new epoch. */
  revoked: 'baton_revoked',
  /** An MCP client canceled a request. The payload is a digest of its caller, session and id. */
  mcpCanceled: 'baton_mcp_canceled',
} as const;
