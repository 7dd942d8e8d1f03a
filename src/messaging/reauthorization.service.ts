import { Injectable, type OnModuleInit } from '@nestjs/common';
import { AgentAccessService } from '../agents/agent-access.service.js';
import type { AgentRequestContext } from '../agents/agent-request-context.js';
import { UnavailableError } from '../common/errors.js';
import { PeriodicTask } from '../common/periodic-task.js';
import { ConfigCacheService } from '../infrastructure/database/config-cache.service.js';

const CHECK_INTERVAL_MS = 200;

interface OpenRequest {
  context: AgentRequestContext;
  onRevoked: (error: Error) => void;
}

/** Ends the streams and blocking sends of callers whose access has been revoked or has expired. */
@Injectable()
export class ReauthorizationService implements OnModuleInit {
  private readonly openRequests = new Set<OpenRequest>();

  constructor(
    private readonly agentAccess: AgentAccessService,
    private readonly configCache: ConfigCacheService,
  ) {}

  onModuleInit(): void {
    new PeriodicTask('Reauthorizing open requests', () => this.checkRequests()).start(
      CHECK_INTERVAL_MS,
    );
  }

  /** @returns A function that stops watching the request. */
  watch(context: AgentRequestContext, onRevoked: OpenRequest['onRevoked']): () => void {
    const request = { context, onRevoked };
    this.openRequests.add(request);
    return () => this.openRequests.delete(request);
  }

  private async checkRequests(): Promise<void> {
    const now = Date.now();
    const { generation } = this.configCache;
    const needsRecheck = ({ context }: OpenRequest) =>
      context.configGeneration !== generation || now >= (context.principal?.expiresAt ?? Infinity);
    const staleRequests = this.openRequests.values().filter(needsRecheck).toArray();
    await Promise.all(staleRequests.map((request) => this.reauthorize(request, generation)));
  }

  private async reauthorize(request: OpenRequest, generation: number): Promise<void> {
    const { context } = request;
    try {
      context.principal = await this.agentAccess.reauthorize(context);
      context.configGeneration = generation;
    } catch (error) {
      if (error instanceof UnavailableError) return;
      this.openRequests.delete(request);
      request.onRevoked(error as Error);
    }
  }
}
