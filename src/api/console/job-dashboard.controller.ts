import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import { getQueueToken } from '@nestjs/bullmq';
import { All, Controller, type OnModuleInit, Req, Res } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Queue } from 'bullmq';
import type { Request, RequestHandler, Response } from 'express';
import { AccessControlService } from '../../auth/access-control.service.js';
import { CONSOLE_HEADER } from '../../auth/credentials.js';
import { AuthenticationError, ForbiddenError } from '../../common/errors.js';
import { Settings } from '../../infrastructure/config/settings.js';
import { Allow } from '../../infrastructure/http/allow.decorator.js';
import { ISOLATED_TASK_QUEUE, TASK_QUEUE } from '../../scheduling/task-queue.service.js';
import { WEBHOOK_QUEUE } from '../../webhooks/webhook-queue.service.js';
import { buildPageHeaders } from './page-headers.js';

const DASHBOARD_PATH = '/admin/queues';

const QUEUE_DESCRIPTIONS = {
  [TASK_QUEUE]:
    'A job dispatches a task to a worker. A task that started inline has no job: see the console.',
  [ISOLATED_TASK_QUEUE]: 'Tasks whose worker crashed twice. Each runs in a separate process.',
  [WEBHOOK_QUEUE]: 'A job dispatches the webhook deliveries of one or more tasks to a worker.',
};

/**
 * Serves Bull Board, read-only. A job only notifies a worker, so changing a job would not change
 * its task, and pausing a queue would silently stall all of its tasks.
 */
@Controller()
@Allow('agent-callers')
@ApiExcludeController()
export class JobDashboardController implements OnModuleInit {
  private readonly expressAdapter = new ExpressAdapter();

  constructor(
    private readonly accessControl: AccessControlService,
    private readonly moduleRef: ModuleRef,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    const { basePath } = this.settings;
    const tasksUrl = `${basePath}/console/tasks`;
    const getTaskLink = ({ data }: { data: unknown }) => {
      const { taskIds } = data as { taskIds: string[] };
      return { displayText: 'Open in the console', href: `${tasksUrl}/${taskIds[0] ?? ''}` };
    };
    const queues = Object.entries(QUEUE_DESCRIPTIONS).map(([name, description]) => {
      const queue = this.moduleRef.get<Queue>(getQueueToken(name), { strict: false });
      return new BullMQAdapter(queue, {
        readOnlyMode: true,
        description,
        externalJobUrl: getTaskLink,
      });
    });
    const uiConfig = {
      boardTitle: 'Baton jobs',
      miscLinks: [{ text: 'All tasks, including those that started inline', url: tasksUrl }],
      hideRedisDetails: true,
      hideDocsLink: true,
    };
    createBullBoard({
      queues,
      serverAdapter: this.expressAdapter.setBasePath(basePath + DASHBOARD_PATH),
      options: { uiConfig },
    });
  }

  @All(`${DASHBOARD_PATH}{/*rest}`)
  async handleRequest(@Req() request: Request, @Res() response: Response): Promise<void> {
    // Bull Board's pages cannot send the CSRF header. None is needed, because no route changes state.
    request.headers[CONSOLE_HEADER] = '1';
    try {
      await this.accessControl.requireRole('operator', request);
    } catch (error) {
      const isSignedOut = error instanceof AuthenticationError;
      if (!isSignedOut || !request.headers.accept?.includes('text/html')) throw error;
      return response.redirect(`${this.settings.basePath}/console/jobs`);
    }
    if (request.method !== 'GET') {
      throw new ForbiddenError(
        'operation-not-allowed',
        'Jobs are read-only. Cancel or retry the task instead.',
      );
    }
    response.set(buildPageHeaders("'unsafe-inline'"));
    request.url = request.url.slice(DASHBOARD_PATH.length).replace(/^\/?/, '/');
    const router = this.expressAdapter.getRouter() as RequestHandler;
    router(request, response, () => response.sendStatus(404));
  }
}
