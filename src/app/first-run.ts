import type { INestApplicationContext } from '@nestjs/common';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { definitionSchema } from '../agents/agent-definition.js';
import { AgentRegistrationService } from '../agents/agent-registration.service.js';
import { AgentRepository } from '../agents/agent.repository.js';
import { SigningKeyService } from '../agents/signing/signing-key.service.js';
import { HOST_ACTOR } from '../audit/actor.js';
import { generateApiKey } from '../auth/api-keys/api-key.js';
import { ClientRepository } from '../auth/clients/client.repository.js';
import type { Settings } from '../infrastructure/config/settings.js';
import { readOrCreateKeyFile } from '../infrastructure/crypto/key-file.js';

const MAX_LISTED_AGENTS = 5;

export interface FirstRun {
  /** Set only at the startup that created the admin's key. */
  newAdminKey?: string;
  adminKeyFile: string;
  /** The slugs of the first `MAX_LISTED_AGENTS` agents. */
  agentSlugs: string[];
}

/**
 * Ensures that an admin and a signing key exist. If there are no agents and `BATON_AGENTS_DIR` is
 * not set, it also registers the example agents.
 */
export async function prepareFirstRun(
  app: INestApplicationContext,
  { env, agentsDirectory }: Settings,
): Promise<FirstRun> {
  const clients = app.get(ClientRepository);
  const adminKeyFile = join(env.BATON_DATA_DIR, 'admin-key');
  const needsKey = !env.BATON_ADMIN_KEY && !(await clients.hasAdmin());
  const newAdminKey = needsKey
    ? await readOrCreateKeyFile(adminKeyFile, generateApiKey())
    : undefined;
  const adminKey = env.BATON_ADMIN_KEY ?? newAdminKey;
  if (adminKey) await clients.applyAdminKey(adminKey);
  await app.get(SigningKeyService).ensureKeyExists();

  const agents = app.get(AgentRepository);
  if (!env.BATON_AGENTS_DIR && (await agents.isEmpty())) {
    const text = await readFile(join(agentsDirectory, 'agents.json'), 'utf8');
    const examples = z.record(z.string(), definitionSchema).parse(JSON.parse(text));
    for (const [slug, definition] of Object.entries(examples)) {
      await app.get(AgentRegistrationService).register(HOST_ACTOR, slug, definition);
    }
  }
  const { items } = await agents.list(MAX_LISTED_AGENTS);
  return { newAdminKey, adminKeyFile, agentSlugs: items.map((agent) => agent.slug) };
}
