/**
 * The peer that Baton is compared with: the official SDK's server, without authentication. It uses
 * DatabaseTaskStore if DATABASE_URL is set, and InMemoryTaskStore otherwise.
 */
import { AgentCard } from '@a2a-js/sdk';
import { LegacyA2AService, legacyGrpcService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { DatabaseTaskStore } from '@a2a-js/sdk/server/database';
import { jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import { A2AService, grpcService } from '@a2a-js/sdk/server/grpc';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import express from 'express';
import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { SHARED_AGENTS } from './shared-agents.js';

const { DATABASE_URL, PORT } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL });
const taskStore = DATABASE_URL
  ? new DatabaseTaskStore(new Kysely({ dialect: new PostgresDialect({ pool }) }))
  : new InMemoryTaskStore();

// The SDK logs every webhook delivery and Baton does not, so logging would skew the comparison.
console.info = () => {};

async function createHandlerOptions(slug, pushNotifications = false) {
  const card = AgentCard.fromJSON({
    name: slug,
    capabilities: { streaming: true, pushNotifications },
    supportedInterfaces: ['JSONRPC', 'HTTP+JSON', 'GRPC'].flatMap((protocolBinding) =>
      ['1.0', '0.3'].map((protocolVersion) => ({ protocolBinding, protocolVersion })),
    ),
  });
  const { default: executor } = await import(`../${SHARED_AGENTS[slug]}`);
  const requestHandler = new DefaultRequestHandler(card, taskStore, executor);
  return {
    requestHandler,
    userBuilder: UserBuilder.noAuthentication,
    legacyCompat: { enabled: true },
  };
}

const app = express().use(express.json({ limit: '20mb' }));
for (const slug of Object.keys(SHARED_AGENTS)) {
  const options = await createHandlerOptions(slug, slug === 'webhook-echo');
  app.use(`/a2a/${slug}`, jsonRpcHandler(options), restHandler(options));
}

const grpcServer = new Server();
grpcServer.addService(A2AService, grpcService(await createHandlerOptions('echo')));
grpcServer.addService(LegacyA2AService, legacyGrpcService(await createHandlerOptions('echo')));
grpcServer.bindAsync(`127.0.0.1:${Number(PORT) + 1}`, ServerCredentials.createInsecure(), () => {
  const httpServer = app.listen(Number(PORT), '127.0.0.1', () => console.log('The peer is ready'));
  httpServer.keepAliveTimeout = 65_000;
});
