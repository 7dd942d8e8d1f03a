import { isIPv6 } from 'node:net';

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Removes the brackets that a URL puts around an IPv6 address, which socket APIs reject. */
export function stripIpv6Brackets(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

export function formatAuthority(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Formats the `host:port` that a local client connects to. A wildcard `host` becomes loopback. */
export function formatLocalAuthority(host: string, port: number): string {
  const connectHost = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return formatAuthority(connectHost, port);
}
