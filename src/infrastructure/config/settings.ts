import { join } from 'node:path';
import { formatLocalAuthority } from '../../common/hosts.js';
import type { Environment } from './environment.js';

/** The path is relative to the compiled file in `dist`. */
export const EXAMPLES_DIRECTORY = join(import.meta.dirname, '../../../../examples');

/** The validated environment, and the values that are derived from it at startup. */
export class Settings {
  /** The base URL that callers use, without a trailing slash. */
  readonly publicUrl: string;
  /** The path of `publicUrl`, which a reverse proxy strips. It is usually empty. */
  readonly basePath: string;
  /**
   * It is `undefined` behind a proxy, that is, if `PUBLIC_URL` is set without `GRPC_PUBLIC_URL`.
   */
  readonly grpcUrl?: string;
  readonly agentsDirectory: string;

  constructor(
    readonly env: Environment,
    readonly databaseUrl: string,
    readonly secretKey: string,
  ) {
    this.publicUrl = env.PUBLIC_URL ?? `http://${formatLocalAuthority(env.HOST, env.PORT)}`;
    this.basePath = new URL(this.publicUrl).pathname.replace(/\/$/, '');
    this.grpcUrl =
      env.GRPC_PUBLIC_URL ??
      (env.PUBLIC_URL ? undefined : formatLocalAuthority(env.HOST, env.GRPC_PORT));
    this.agentsDirectory = env.BATON_AGENTS_DIR ?? EXAMPLES_DIRECTORY;
  }
}
