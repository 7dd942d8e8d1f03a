import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { HOST_ACTOR } from '../../audit/actor.js';
import { ValidationError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';
import { PeriodicTask } from '../../common/periodic-task.js';
import { ShutdownService } from '../../infrastructure/lifecycle/shutdown.service.js';
import { AgentCheckService } from '../agent-check.service.js';
import type { Revision } from '../revision.js';
import { CodeRepository, getModuleName } from './code.repository.js';

const MODULE_CONCURRENCY = 8;
const RETRY_INTERVAL_MS = 3000;

/** At start-up, registers the code on this node's disk for each agent that never had it. */
@Injectable()
export class CodeRegistrationService {
  /** An `api` node needs a worker to load the code, so it retries until one responds. */
  private readonly retryTask = new PeriodicTask('Registering changed code', async () => {
    if (await this.registerChangedCode()) this.retryTask.stop();
  });
  private readonly finishedModules = new Set<string>();

  constructor(
    private readonly codeRepository: CodeRepository,
    private readonly agentCheck: AgentCheckService,
    shutdown: ShutdownService,
  ) {
    shutdown.onDrain(() => this.retryTask.stop());
  }

  async start(): Promise<void> {
    if (!(await this.registerChangedCode())) this.retryTask.start(RETRY_INTERVAL_MS);
  }

  /** @returns false if it stopped because no worker responded. */
  private async registerChangedCode(): Promise<boolean> {
    const revisionsByModule = Map.groupBy(
      await this.codeRepository.listModuleRevisions(),
      (revision) => getModuleName(revision) ?? '',
    );
    return Readable.from(revisionsByModule).every(
      async ([module, revisions]: [string, [Revision, ...Revision[]]]) => {
        if (this.finishedModules.has(module)) return true;
        try {
          if (!(await this.registerModule(module, revisions))) return false;
        } catch (error) {
          if (!(error instanceof ValidationError)) throw error;
          logger.warn(
            { module, reason: error.message },
            "A module's code on this node is invalid; its agents keep their current revisions",
          );
        }
        this.finishedModules.add(module);
        return true;
      },
      { concurrency: MODULE_CONCURRENCY },
    );
  }

  /** @returns false if no worker responded. */
  private async registerModule(
    module: string,
    revisions: [Revision, ...Revision[]],
  ): Promise<boolean> {
    const code = await this.agentCheck.readLocalCode(revisions[0].definition);
    if (!code) {
      logger.info(
        { module },
        'A module was not found in BATON_AGENTS_DIR; its agents keep their current revisions',
      );
      return true;
    }
    const { digest } = code;
    const slugs = revisions.filter((item) => item.codeDigest !== digest).map(({ slug }) => slug);
    if (slugs.length === 0) return true;
    const [outdated] = await this.codeRepository.listRevisionsLackingCode(slugs, code);
    if (!outdated) {
      logger.warn(
        { module, digest },
        "A module's code on this node is an example or that of an earlier revision; to use it, register the agent again or run baton apply",
      );
      return true;
    }
    const { slug, definition } = outdated;
    const result = await this.agentCheck.checkRevision(
      { id: randomUUID(), slug, definition },
      code,
    );
    if (!result?.code) return false;
    const agentCount = await this.codeRepository.registerCode(HOST_ACTOR, slugs, module, code);
    if (agentCount > 0) logger.info({ module, digest, agentCount }, 'Registered changed code');
    return true;
  }
}
