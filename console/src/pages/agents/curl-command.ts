function quoteShellArgument(argument: string): string {
  return `'${argument.replaceAll("'", `'\\''`)}'`;
}

/**
 * Builds a shell command that sends `text` to an agent.
 * @param text Untrusted, because it may come from a remote agent's card, so it is shell-quoted.
 */
export function buildCurlCommand(agentUrl: string, text: string): string {
  const messageId = `try-${Math.random().toString(36).slice(2, 10)}`;
  const body = JSON.stringify({ message: { messageId, role: 'ROLE_USER', parts: [{ text }] } });
  return [
    `curl ${quoteShellArgument(`${agentUrl}message:send`)}`,
    `-H "X-API-Key: $BATON_KEY" -H 'A2A-Version: 1.0' -H 'Content-Type: application/json'`,
    `-d ${quoteShellArgument(body)}`,
  ].join(' \\\n  ');
}
